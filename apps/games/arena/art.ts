// Every picture in the game. Ships point to the right and are pale, so that a tint gives them their pilot's colour.
import type { Texture } from 'pixi.js';
import { cssColor } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { MINE, SHIPS, TORPEDO, WEAPONS } from './catalogue.js';

type Pen = CanvasRenderingContext2D;

export const WEAPON_COLORS = [0x7fe3ff, 0xffd166, 0xe59bff, 0xff8a4c, 0xff4d6d];
export const REPAIR_COLOR = 0x6df0a0;
const SIGHTS_REACH = 260;

/** The upper half of each part, as x and y in turn, in radii. */
// prettier-ignore
const HULLS = [
  { wings: [0.3, 0, 0.1, 0.3, 0.75, 0.85, -0.35, 1, -0.95, 0.6, -0.5, 0.25, -0.6, 0], body: [1.25, 0, 0.4, 0.27, -0.5, 0.3, -0.95, 0.12] },
  { wings: [0.8, 0, 0.15, 0.4, -0.55, 1.1, -1, 1.1, -0.65, 0.35, -0.7, 0], body: [1.3, 0, 0.7, 0.22, -0.3, 0.34, -0.95, 0.26] },
  { wings: [0, 0, 0.1, 0.2, 1.45, 0.2, 0.6, 0.42, -0.3, 0.48, -0.7, 0.95, -1.05, 0.8, -0.8, 0], body: [0.6, 0, 0.2, 0.26, -0.6, 0.34, -1, 0.2] },
  { wings: [0.4, 0, 0.4, 0.5, 0.9, 0.58, 0.55, 0.92, -0.6, 0.98, -0.98, 0.65, -0.7, 0.4, -0.7, 0], body: [1.05, 0.16, 0.6, 0.42, -0.55, 0.48, -0.95, 0.3] },
];

function mirrored(half: readonly number[]): Path2D {
  const path = new Path2D();
  for (let i = 0; i < half.length; i += 2) path.lineTo(half[i], -half[i + 1]);
  for (let i = half.length - 2; i >= 0; i -= 2) path.lineTo(half[i], half[i + 1]);
  path.closePath();
  return path;
}

/** Draws a ship of radius 1. */
export function drawShip(pen: Pen, model: number): void {
  const plate = (half: readonly number[], reach: number, middle: string, edge: string) => {
    const shade = pen.createLinearGradient(0, -reach, 0, reach);
    [edge, middle, edge].forEach((color, stop) => shade.addColorStop(stop / 2, color));
    pen.fillStyle = shade;
    pen.fill(mirrored(half));
    pen.stroke(mirrored(half));
  };
  pen.lineJoin = 'round';
  pen.lineWidth = 0.06;
  pen.strokeStyle = '#fff';
  plate(HULLS[model].wings, 1, '#23262f', '#9a9fad');
  plate(HULLS[model].body, 0.45, '#fff', '#7d8290');
  pen.fillStyle = '#11151f';
  pen.beginPath();
  pen.ellipse(0.15, 0, 0.3, 0.13, 0, 0, 2 * Math.PI);
  pen.fill();
}

function drawShot(pen: Pen, weapon: number): void {
  const { speed } = WEAPONS[weapon];
  pen.shadowColor = pen.strokeStyle = cssColor(WEAPON_COLORS[weapon]);
  pen.shadowBlur = 12;
  pen.lineCap = 'round';
  pen.beginPath();
  if (weapon === MINE) {
    for (let point = 0; point <= 16; point++) {
      const reach = point % 2 ? 8 : 16;
      pen.lineTo(Math.cos((point * Math.PI) / 8) * reach, Math.sin((point * Math.PI) / 8) * reach);
    }
  } else {
    pen.moveTo(-speed * speed * 2e-5 - 6, 0);
    pen.lineTo(4, 0);
  }
  pen.lineWidth = weapon === TORPEDO ? 12 : 5;
  pen.stroke();
  pen.strokeStyle = '#fff';
  pen.lineWidth /= 2.5;
  pen.stroke();
}

function drawSalvage(pen: Pen): void {
  pen.shadowColor = pen.strokeStyle = pen.fillStyle = cssColor(REPAIR_COLOR);
  pen.shadowBlur = 12;
  pen.lineWidth = 2;
  pen.roundRect(-13, -13, 26, 26, 6);
  pen.stroke();
  pen.fillRect(-7, -2, 14, 4);
  pen.fillRect(-2, -7, 4, 14);
}

/** Marks one's own ship, and where it points. */
function drawSights(pen: Pen): void {
  pen.strokeStyle = '#fff5';
  pen.lineWidth = 1.5;
  pen.arc(0, 0, 48, 0.35, 2 * Math.PI - 0.35);
  for (let x = 70; x < SIGHTS_REACH; x += 44) {
    pen.moveTo(x, 0);
    pen.lineTo(x + 8, 0);
  }
  pen.stroke();
}

export interface Art {
  ships: Texture[];
  shots: Texture[];
  salvage: Texture;
  pointer: Texture;
  sights: Texture;
}

export function paintArt(stage: Stage): Art {
  const paintShip = (radius: number, model: number) => (pen: Pen) => {
    pen.scale(radius, radius);
    drawShip(pen, model);
  };
  const drawPointer = (pen: Pen) => {
    pen.fillStyle = '#fff';
    pen.fill(mirrored([10, 0, -8, 9, -4, 0]));
  };
  return {
    ships: SHIPS.map(({ radius }, model) => stage.paint(radius * 3.2, radius * 2.6, paintShip(radius, model), 2)),
    shots: WEAPONS.map((_, weapon) => stage.paint(190, 56, (pen) => drawShot(pen, weapon), 1.5)),
    salvage: stage.paint(56, 56, drawSalvage, 2),
    sights: stage.paint(SIGHTS_REACH * 2, 104, drawSights, 1.5),
    pointer: stage.paint(24, 24, drawPointer, 2),
  };
}
