import type { PointData } from 'pixi.js';
import { addElement, FONT } from './dom.js';
import type { Stage } from './stage.js';

const STICK_RADIUS_PIXELS = 44;
const ROUND = 'border-radius:50%;box-sizing:border-box;border:2px solid #fff5;background:#ffffff14';
const LABEL = `color:#fffd;font:600 14px ${FONT};text-align:center;text-shadow:0 1px 2px #000`;

/** Sticks and buttons on the screen. They show on a touch screen, and go when a key is used. */
export class TouchPad {
  private readonly root: HTMLElement;
  private buttons: HTMLElement | undefined;

  constructor(private readonly stage: Stage) {
    this.root = addElement(
      stage.container,
      'div',
      'position:absolute;inset:0;z-index:1;pointer-events:none;touch-action:none;user-select:none;-webkit-user-select:none',
    );
    this.show(matchMedia('(pointer: coarse)').matches);
    stage.signal.addEventListener('abort', () => this.root.remove());
  }

  show(visible: boolean): void {
    this.root.style.display = visible && this.stage.playing ? '' : 'none';
  }

  /** A stick that centres itself wherever a thumb lands in its half of the screen. Returns its live tilt. */
  addStick(side: 'left' | 'right', label = ''): PointData {
    const tilt = { x: 0, y: 0 };
    const zone = addElement(
      this.root,
      'div',
      `position:absolute;top:0;bottom:0;${side}:0;width:50%;pointer-events:auto`,
    );
    const size = STICK_RADIUS_PIXELS * 2;
    const base = addElement(
      zone,
      'div',
      `position:absolute;${side}:32px;bottom:40px;width:${size}px;height:${size}px;${ROUND}`,
    );
    const knob = addElement(base, 'div', `position:absolute;inset:25%;${ROUND};background:#fff5`);
    addElement(base, 'div', `position:absolute;top:100%;inset-inline:-30px;padding-top:5px;${LABEL}`, label);
    zone.dataset.stick = side;
    let thumb: { id: number; x: number; y: number } | undefined;

    const lean = (x: number, y: number) => {
      const reach = Math.max(STICK_RADIUS_PIXELS, Math.hypot(x, y));
      tilt.x = x / reach;
      tilt.y = y / reach;
      knob.style.translate = `${tilt.x * STICK_RADIUS_PIXELS}px ${tilt.y * STICK_RADIUS_PIXELS}px`;
    };
    zone.onpointerdown = (event) => {
      if (thumb) return;
      thumb = { id: event.pointerId, x: event.clientX, y: event.clientY };
      zone.setPointerCapture(thumb.id);
      const { left, top } = base.getBoundingClientRect();
      base.style.translate = `${thumb.x - left - STICK_RADIUS_PIXELS}px ${thumb.y - top - STICK_RADIUS_PIXELS}px`;
    };
    zone.onpointermove = (event) => {
      if (event.pointerId === thumb?.id) lean(event.clientX - thumb.x, event.clientY - thumb.y);
    };
    zone.onpointerup = zone.onpointercancel = (event) => {
      if (event.pointerId !== thumb?.id) return;
      thumb = undefined;
      base.style.translate = '';
      lean(0, 0);
    };
    return tilt;
  }

  /** Buttons stack upwards in the bottom right corner, above the right stick if there is one. */
  addButton(label: string, onChange: (down: boolean) => void): void {
    const bottom = this.root.querySelector('[data-stick=right]') ? 150 : 40;
    this.buttons ??= addElement(
      this.root,
      'div',
      `position:absolute;right:28px;bottom:${bottom}px;display:flex;flex-direction:column-reverse;gap:14px`,
    );
    const button = addElement(
      this.buttons,
      'div',
      `width:72px;height:72px;display:grid;place-items:center;pointer-events:auto;${LABEL};${ROUND}`,
    );
    button.role = 'button';
    button.textContent = label;
    button.onpointerdown =
      button.onpointerup =
      button.onpointercancel =
        (event) => {
          const down = event.type === 'pointerdown';
          if (down) button.setPointerCapture(event.pointerId);
          button.style.background = down ? '#fff5' : '#ffffff14';
          onChange(down);
        };
  }
}
