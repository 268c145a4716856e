export const FONT = 'system-ui, sans-serif';

/** Styles are set through the object model, which a strict content security policy allows. */
export function addElement(parent: HTMLElement, style: string, tag = 'div'): HTMLElement {
  const element = document.createElement(tag);
  element.style.cssText = style;
  return parent.appendChild(element);
}
