import { addElement, cssColor, FONT } from './dom.js';
import { MIN_TEXT_PIXELS } from './limits.js';
import type { Stage } from './stage.js';

/** Where each stack of items lies. The page keeps the top right corner for its own buttons. */
const SPOTS = {
  'top-left': 'top:.7em;left:.9em;align-items:flex-start',
  top: 'top:.7em;left:0;right:0;align-items:center',
  right: 'top:64px;right:.9em;align-items:flex-end',
  center: 'inset:0 .9em 15%;align-items:center;justify-content:center;text-align:center',
  'bottom-left': 'bottom:.7em;left:.9em;align-items:flex-start',
  bottom: 'bottom:.7em;left:.9em;right:.9em;align-items:center;text-align:center',
  'bottom-right': 'bottom:.7em;right:.9em;align-items:flex-end',
};
export type Spot = keyof typeof SPOTS;

export interface HudItem<T> {
  readonly element: HTMLElement;
  /** Cheap when nothing changed, so call it on every frame. An empty text, or null, hides the item. */
  set(value: T | null, color?: number): void;
}

/** Text, bars and buttons over the stage. They are HTML: sharp, in any script, and free while they stand still. */
export class Hud {
  private readonly root: HTMLElement;
  private readonly stacks: Partial<Record<Spot, HTMLElement>> = {};
  private banner: HudItem<string> | undefined;

  constructor(readonly stage: Stage) {
    this.root = addElement(
      stage.frame,
      'div',
      `position:absolute;inset:0;z-index:2;pointer-events:none;user-select:none;-webkit-user-select:none;color:#fff;
       font:600 clamp(13px,2.3vmin,22px)/1.25 ${FONT};font-variant-numeric:tabular-nums;text-shadow:0 1px 2px #000`,
    );
  }

  /** The element that holds a spot's items, from the top down: for HTML of the view's own. */
  stack(spot: Spot): HTMLElement {
    return (this.stacks[spot] ??= addElement(
      this.root,
      'div',
      `position:absolute;display:flex;flex-direction:column;gap:.3em;${SPOTS[spot]}`,
    ));
  }

  /** `size` is a multiple of the usual size. */
  text(spot: Spot, size = 1): HudItem<string> {
    const element = addElement(
      this.stack(spot),
      'div',
      `font-size:max(${MIN_TEXT_PIXELS}px,${size}em);white-space:pre-wrap`,
    );
    return item(element, (text) => (element.textContent = text));
  }

  /** Its value is from 0 to 1. */
  bar(spot: Spot, widthEm = 12): HudItem<number> {
    const element = addElement(
      this.stack(spot),
      'div',
      `width:${widthEm}em;height:.55em;border-radius:1em;overflow:hidden;background:#fff3`,
    );
    const fill = addElement(element, 'div', 'height:100%;background:currentColor;transform-origin:left');
    return item(element, (share) => (fill.style.transform = `scaleX(${Math.max(0, Math.min(1, share))})`));
  }

  button(spot: Spot, onClick: () => void): HudItem<string> {
    const element = addElement(
      this.stack(spot),
      'button',
      `pointer-events:auto;cursor:pointer;font:inherit;color:inherit;white-space:pre-wrap;min-height:44px;
       padding:.4em 1em;border:1px solid;border-radius:.5em;background:#0b1020cc`,
    );
    element.addEventListener('click', onClick);
    return item(element, (text) => (element.textContent = text));
  }

  /** Large words in the middle, which fade by themselves. `size` is a multiple of the usual size. */
  announce(text: string, color = 0xffffff, seconds = 2.5, size = 2.2): void {
    this.banner ??= this.text('center');
    this.banner.element.style.fontSize = `${size}em`;
    this.banner.set(text, color);
    const fade = { opacity: [0, 1, 1, 0], offset: [0, 0.08, 0.75, 1] };
    this.banner.element.animate(fade, { duration: seconds * 1000, fill: 'forwards' });
  }
}

function item<T>(element: HTMLElement, show: (value: T) => void): HudItem<T> {
  let shownValue: T | null = null;
  let shownColor: number | undefined;
  element.style.display = 'none';
  return {
    element,
    set(value, color = 0xffffff) {
      if (color !== shownColor) element.style.color = cssColor((shownColor = color));
      if (value === shownValue) return;
      shownValue = value;
      element.style.display = value === null || value === '' ? 'none' : '';
      if (value !== null) show(value);
    },
  };
}

/** As a clock shows it: 2:05. */
export function formatSeconds(seconds: number): string {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}
