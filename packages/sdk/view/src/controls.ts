import type { PointData } from 'pixi.js';
import { STICK_DEAD_ZONE } from './limits.js';
import type { Stage } from './stage.js';
import { Switches } from './switches.js';
import { TouchPad } from './touch.js';

export interface ButtonBinding {
  /** Physical keys, as `KeyboardEvent.code` names them: `KeyW` is in the same place on every layout. */
  keys?: readonly string[];
  /** Buttons of the standard gamepad: 0 to 3 on its face, 4 and 5 the bumpers, 6 and 7 the triggers. */
  pad?: readonly number[];
  /** 0 is the left button, 2 the right. A finger on the stage itself counts as 0. */
  mouse?: number;
  /** The label of a button on a touch screen. */
  touch?: string;
}

type Direction = 'left' | 'right' | 'up' | 'down';
export interface StickBinding extends Partial<Record<Direction, ButtonBinding>> {
  /** Which stick of a gamepad, and which half of a touch screen. */
  side?: 'left' | 'right';
  /** The label under the stick on a touch screen. */
  touch?: string;
}

/** WASD, the arrows, the left stick, the D-pad and the left thumb. */
export const MOVE_STICK: StickBinding = {
  side: 'left',
  touch: 'Move',
  left: { keys: ['KeyA', 'ArrowLeft'], pad: [14] },
  right: { keys: ['KeyD', 'ArrowRight'], pad: [15] },
  up: { keys: ['KeyW', 'ArrowUp'], pad: [12] },
  down: { keys: ['KeyS', 'ArrowDown'], pad: [13] },
};

const PAGE_FIELDS = 'input, textarea, select, [contenteditable], dialog';
const isTyping = ({ target }: Event) => target instanceof Element && target.closest(PAGE_FIELDS) !== null;
const isMenuOpen = () => document.querySelector('dialog[open]') !== null;
const switchNames = ({ keys = [], pad = [], mouse, touch }: ButtonBinding = {}) => [
  ...keys,
  ...pad.map((button) => `pad ${button}`),
  ...(mouse === undefined ? [] : [`mouse ${mouse}`]),
  ...(touch === undefined ? [] : [`touch ${touch}`]),
];

/** Keyboard, mouse, gamepad and touch, as named buttons and sticks. Call `poll` first in the view's own `poll`. */
export class Controls<Button extends string = never, Stick extends string = never> {
  /** What was used last. */
  device: 'keyboard' | 'mouse' | 'gamepad' | 'touch' = matchMedia('(pointer: coarse)').matches ? 'touch' : 'keyboard';
  /** In CSS pixels on the canvas: where the pointer is, and where it last went down. See `Stage.toWorld`. */
  readonly pointer = { known: false, x: 0, y: 0, downX: 0, downY: 0 };
  /** How far the wheel turned since the frame before, in pixels; towards the user is positive. */
  wheel = 0;
  /** Set it to false to hide the touch sticks and buttons, as behind a menu of the view's own. */
  touchShown = true;

  private readonly switches = new Switches();
  private readonly buttons = new Map<string, string[]>();
  private readonly padTilt = { left: { x: 0, y: 0 }, right: { x: 0, y: 0 } };
  private readonly thumbTilt: Partial<Record<'left' | 'right', PointData>> = {};
  private readonly touchPad: TouchPad;
  private wheelSincePoll = 0;
  private padIsInMenu = false;

  constructor(
    private readonly stage: Stage,
    private readonly bindings: { buttons?: Record<Button, ButtonBinding>; sticks?: Record<Stick, StickBinding> },
  ) {
    this.touchPad = new TouchPad(stage);
    for (const [name, stick] of Object.entries<StickBinding>(bindings.sticks ?? {})) {
      for (const way of ['left', 'right', 'up', 'down'] as const)
        this.buttons.set(`${name} ${way}`, switchNames(stick[way]));
      if (stick.side) this.thumbTilt[stick.side] = this.touchPad.addStick(stick.side, stick.touch);
    }
    for (const [name, button] of Object.entries<ButtonBinding>(bindings.buttons ?? {})) {
      this.buttons.set(name, switchNames(button));
      if (button.touch)
        this.touchPad.addButton(button.touch, (down) => this.switches.set(`touch ${button.touch}`, down));
    }
    this.listenToKeys();
    this.listenToPointer();
  }

  poll(): void {
    this.readGamepad();
    this.touchPad.show(this.touchShown && this.device === 'touch');
    this.switches.nextFrame();
    this.wheel = this.wheelSincePoll;
    this.wheelSincePoll = 0;
  }

  /** True for at least one frame, however short the tap. */
  held(button: Button): boolean {
    return this.anyHeld(button);
  }

  /** True for exactly one frame each time. */
  pressed(button: Button): boolean {
    return this.buttons.get(button)!.some((name) => this.switches.pressed(name));
  }

  /** Each axis is from -1 to 1 and points as the world's does; two keys together give a corner, such as (1, 1). */
  stick(stick: Stick): PointData {
    const { side } = this.bindings.sticks![stick];
    const axis = (name: 'x' | 'y', less: Direction, more: Direction) =>
      Number(this.anyHeld(`${stick} ${more}`)) - Number(this.anyHeld(`${stick} ${less}`)) ||
      (side ? this.thumbTilt[side]![name] || this.padTilt[side][name] : 0);
    const x = axis('x', 'left', 'right');
    const y = axis('y', 'up', 'down');
    return this.stage.turned ? { x: -y, y: x } : { x, y };
  }

  /** Escape opens the page's menu, unless `cancel` had something to cancel and returns true. */
  onEscape(cancel: () => boolean): void {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.key !== 'Escape' || isTyping(event) || isMenuOpen() || !cancel()) return;
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener('keydown', onKeyDown, { capture: true, signal: this.stage.signal });
  }

  private anyHeld(button: string): boolean {
    return this.buttons.get(button)!.some((name) => this.switches.held(name));
  }

  private listenToKeys(): void {
    const options = { signal: this.stage.signal };
    const bound = new Set([...this.buttons.values()].flat());
    const onKeyDown = (event: KeyboardEvent) => {
      if (!bound.has(event.code) || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.device = 'keyboard';
      this.switches.set(event.code, true);
    };
    const onKeyUp = (event: KeyboardEvent) => {
      // macOS reports no release of a key that was let go while Command was down.
      if (event.key === 'Meta') this.switches.releaseAll();
      this.switches.set(event.code, false);
    };
    addEventListener('keydown', onKeyDown, options);
    addEventListener('keyup', onKeyUp, options);
    addEventListener('blur', () => this.switches.releaseAll(), options);
    addEventListener('focusin', (event) => isTyping(event) && this.switches.releaseAll(), options);
  }

  private listenToPointer(): void {
    const { container, frame, signal } = this.stage;
    const canvas = frame.querySelector('canvas')!;
    const onPointer = (event: PointerEvent) => {
      this.device = event.pointerType === 'touch' ? 'touch' : 'mouse';
      // The bars beside a canvas count, or a quick move past its edge would leave the pointer behind.
      if ((event.target !== canvas && event.target !== container) || !event.isPrimary) return;
      this.pointer.known = true;
      const { left, top } = frame.getBoundingClientRect();
      this.pointer.x = event.clientX - left;
      this.pointer.y = event.clientY - top;
      if (event.type === 'pointerdown') {
        canvas.setPointerCapture(event.pointerId);
        this.pointer.downX = this.pointer.x;
        this.pointer.downY = this.pointer.y;
      }
      // A second button, pressed while one is down, comes as a move. `buttons` has a bit for each, in its own order.
      [1, 4, 2].forEach((bit, button) => this.switches.set(`mouse ${button}`, (event.buttons & bit) !== 0));
    };
    for (const type of ['pointerdown', 'pointermove', 'pointerup', 'pointercancel'] as const) {
      container.addEventListener(type, onPointer, { signal });
    }
    container.addEventListener('contextmenu', (event) => event.preventDefault(), { signal });
    container.addEventListener('wheel', (event) => (this.wheelSincePoll += event.deltaY), { signal, passive: true });
  }

  private readGamepad(): void {
    // Some browsers offer gamepads only over HTTPS.
    const connected = navigator.getGamepads?.().find((pad) => pad?.mapping === 'standard');
    // The button that closes a menu is still down when the menu has gone.
    const stillPressed = this.padIsInMenu && !!connected?.buttons.some(({ pressed }) => pressed);
    this.padIsInMenu = stillPressed || isMenuOpen();
    const pad = this.padIsInMenu ? undefined : connected;
    for (let button = 0; button < 16; button++) {
      const down = pad?.buttons[button]?.pressed ?? false;
      this.switches.set(`pad ${button}`, down);
      if (down) this.device = 'gamepad';
    }
    [this.padTilt.left, this.padTilt.right].forEach((tilt, stick) => {
      const [x = 0, y = 0] = pad?.axes.slice(stick * 2) ?? [];
      const moved = Math.hypot(x, y) > STICK_DEAD_ZONE;
      tilt.x = moved ? x : 0;
      tilt.y = moved ? y : 0;
      if (moved) this.device = 'gamepad';
    });
  }
}
