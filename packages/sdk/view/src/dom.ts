export const FONT = 'system-ui, sans-serif';

export const cssColor = (color: number, alpha = 1): string =>
  `rgb(${color >> 16} ${(color >> 8) & 255} ${color & 255} / ${alpha})`;

/** Styles are set through the object model, which a strict content security policy allows. */
export function addElement<Tag extends keyof HTMLElementTagNameMap>(
  parent: HTMLElement,
  tag: Tag,
  style: string,
  text = '',
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.style.cssText = style;
  element.textContent = text;
  return parent.appendChild(element);
}
