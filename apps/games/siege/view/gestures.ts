// Turns mouse and touch events into clicks, selection boxes, pans and zooms. Points are CSS pixels on the canvas.
import type { Stage } from 'roomkeep/view';
import { distance } from '../map.js';
import type { Point } from '../map.js';

export interface GestureHandlers {
  /** A left click, or a tap. */
  point(at: Point, how: { shift: boolean; touch: boolean; double: boolean }): void;
  rightClick(at: Point, shift: boolean): void;
  enclose(from: Point, to: Point, shift: boolean): void;
  pan(dx: number, dy: number): void;
  zoom(factor: number, at: Point): void;
}

const SLOP_PIXELS = 8;
/** A finger that rests this long before it moves draws a box; otherwise it drags the land. */
const HOLD_MS = 280;
const DOUBLE_MS = 350;

interface Press {
  readonly from: Point;
  readonly atMs: number;
  readonly button: number;
  to: Point;
  drag?: 'box' | 'pan';
}

export class Gestures {
  /** Where the mouse is. There is none after a touch. */
  hover: Point | undefined;
  private readonly presses = new Map<number, Press>();
  private lastClick = { x: 0, y: 0, atMs: -Infinity };

  constructor(
    private readonly stage: Stage,
    private readonly handlers: GestureHandlers,
  ) {
    const canvas = stage.frame.querySelector('canvas')!;
    const { signal } = stage;
    canvas.addEventListener('pointerdown', (event) => this.down(event, canvas), { signal });
    canvas.addEventListener('pointermove', (event) => this.move(event), { signal });
    canvas.addEventListener('pointerup', (event) => this.up(event), { signal });
    canvas.addEventListener('pointercancel', (event) => this.presses.delete(event.pointerId), { signal });
    const onWheel = (event: WheelEvent) => handlers.zoom(1.0015 ** -event.deltaY, this.place(event));
    canvas.addEventListener('wheel', onWheel, { signal, passive: true });
  }

  /** The box that is being drawn. */
  get box(): { from: Point; to: Point } | undefined {
    return [...this.presses.values()].find((press) => press.drag === 'box');
  }

  private place(event: MouseEvent): Point {
    const { left, top } = this.stage.frame.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  private down(event: PointerEvent, canvas: HTMLElement): void {
    const at = this.place(event);
    if (event.button === 2) return this.handlers.rightClick(at, event.shiftKey);
    canvas.setPointerCapture(event.pointerId);
    this.presses.set(event.pointerId, { from: at, to: at, atMs: event.timeStamp, button: event.button });
    if (this.presses.size > 1) for (const press of this.presses.values()) press.drag = 'pan';
  }

  private move(event: PointerEvent): void {
    const at = this.place(event);
    const touch = event.pointerType === 'touch';
    this.hover = touch ? undefined : at;
    const press = this.presses.get(event.pointerId);
    if (!press) return;
    if (!press.drag && distance(press.from, at) > SLOP_PIXELS) {
      const boxes = touch ? event.timeStamp - press.atMs > HOLD_MS : press.button === 0;
      press.drag = boxes && this.stage.playing ? 'box' : 'pan';
    }
    if (press.drag === 'pan') {
      this.handlers.pan((at.x - press.to.x) / this.presses.size, (at.y - press.to.y) / this.presses.size);
      const other = [...this.presses.values()].find((each) => each !== press);
      if (other) this.handlers.zoom((distance(at, other.to) + 1) / (distance(press.to, other.to) + 1), other.to);
    }
    press.to = at;
  }

  private up(event: PointerEvent): void {
    const press = this.presses.get(event.pointerId);
    this.presses.delete(event.pointerId);
    if (press?.drag === 'box') this.handlers.enclose(press.from, press.to, event.shiftKey);
    if (!press || press.drag || press.button !== 0) return;
    const double =
      event.timeStamp - this.lastClick.atMs < DOUBLE_MS && distance(this.lastClick, press.to) < SLOP_PIXELS;
    this.lastClick = { ...press.to, atMs: event.timeStamp };
    this.handlers.point(press.to, { shift: event.shiftKey, touch: event.pointerType === 'touch', double });
  }
}
