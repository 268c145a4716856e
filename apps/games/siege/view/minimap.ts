import { cssColor, playerColor } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { KINDS } from '../kinds.js';
import { LAKES, MAP_SIZE, VEINS, WOODS } from '../map.js';
import type { Point } from '../map.js';
import type { Land } from '../schema.js';
import { oval } from './pen.js';
import type { Pen } from './pen.js';
import { GOLD, LEAVES, WATER } from './terrain.js';

const PIXELS = 256;
const REDRAW_SECONDS = 0.1;
const SMALLEST_DOT = 30;

/** The whole land. A press looks there, and a right click orders there. */
export class Minimap {
  private readonly pen: Pen;
  private staleSeconds = Infinity;

  constructor(
    private readonly stage: Stage,
    parent: HTMLElement,
    order: (at: Point, shift: boolean) => void,
  ) {
    const canvas = parent.appendChild(document.createElement('canvas'));
    canvas.width = canvas.height = PIXELS;
    canvas.style.cssText = `width:clamp(92px,23vmin,200px);pointer-events:auto;touch-action:none;cursor:crosshair;
      border:2px solid #14130f;border-radius:.5em;box-shadow:0 2px 10px #0008`;
    this.pen = canvas.getContext('2d', { willReadFrequently: true })!;
    this.pen.scale(PIXELS / MAP_SIZE, PIXELS / MAP_SIZE);

    const placeOf = (event: PointerEvent): Point => ({
      x: (event.offsetX / canvas.clientWidth) * MAP_SIZE,
      y: (event.offsetY / canvas.clientHeight) * MAP_SIZE,
    });
    const look = (event: PointerEvent) => event.buttons === 1 && Object.assign(stage.camera, placeOf(event));
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (event.button === 2) order(placeOf(event), event.shiftKey);
      else look(event);
    };
    canvas.onpointermove = look;
  }

  draw(land: Land, alarm: Point | undefined, seconds: number): void {
    this.staleSeconds += seconds;
    if (this.staleSeconds < REDRAW_SECONDS) return;
    this.staleSeconds = 0;

    const { pen, stage } = this;
    pen.fillStyle = '#39602e';
    pen.fillRect(0, 0, MAP_SIZE, MAP_SIZE);
    for (const { x, y, radius } of LAKES) oval(pen, WATER, x, y, radius, radius, 0);
    for (const { x, y, radius } of WOODS) oval(pen, LEAVES, x, y, radius, radius, 0);
    for (const { x, y } of VEINS) oval(pen, GOLD, x, y, 40, 40, 0);
    for (const body of land.query(land.Body)) {
      const half = Math.max(SMALLEST_DOT, KINDS[land.Body.kind[body]].radius);
      pen.fillStyle = cssColor(playerColor(land.owner(body)));
      pen.fillRect(land.Position.x[body] - half, land.Position.y[body] - half, 2 * half, 2 * half);
    }
    if (alarm) oval(pen, '#ff403088', alarm.x, alarm.y, 200 + 60 * Math.sin(land.tick / 2), undefined, 0);

    const corner = stage.toWorld(0, 0);
    pen.strokeStyle = '#fff';
    pen.lineWidth = 24;
    pen.strokeRect(corner.x, corner.y, stage.screen.width / stage.scale, stage.screen.height / stage.scale);
  }
}
