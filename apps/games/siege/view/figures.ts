// Troops and buildings, seen from the front and a little above. Troops face right, and (0, 0) is where they stand.
import { box, line, oval, shadow, shape } from './pen.js';
import type { Pen } from './pen.js';

const STEEL = '#dfe5ea';
const SKIN = '#f0c49a';
const WOOD = '#9a6634';
const DARK_WOOD = '#5c3b1e';
const STONE = '#b9b6ac';
const DARK_STONE = '#8b887f';
const DOORWAY = '#2b241d';

function soldier(pen: Pen, color: string, hat: string): void {
  shape(pen, color, [-8, -22, 8, -22, 12, 2, -12, 2]);
  oval(pen, SKIN, 1, -27, 7.5);
  shape(pen, hat, [-9, -27, -6, -36, 1, -40, 8, -35, 10, -29]);
}

function footman(pen: Pen, color: string, hat: string): void {
  shadow(pen, 7, 16);
  box(pen, DARK_WOOD, -8, 0, 6, 9);
  box(pen, DARK_WOOD, 2, 0, 6, 9);
  soldier(pen, color, hat);
}

function pikeman(pen: Pen, color: string): void {
  footman(pen, color, STEEL);
  line(pen, DARK_WOOD, 3, [10, 6, 20, -44]);
  shape(pen, STEEL, [16, -43, 23, -57, 24, -41], 1.5);
  oval(pen, color, -5, -9, 9, 10);
  oval(pen, STEEL, -5, -9, 3, 3, 0);
}

function archer(pen: Pen, color: string): void {
  footman(pen, color, color);
  line(pen, '#fff', 1, [12, -32, 12, 4]);
  line(pen, '#e0aa62', 3.5, [12, -32, 20, -24, 23, -14, 20, -4, 12, 4]);
  line(pen, DARK_WOOD, 2, [0, -14, 28, -14]);
}

function knight(pen: Pen, color: string): void {
  shadow(pen, 10, 27, 9);
  for (const x of [-19, -11, 8, 15]) box(pen, '#d9d2c3', x, -4, 5, 16, 1.5);
  line(pen, DARK_WOOD, 5, [-22, -14, -29, -2]);
  oval(pen, '#efe9dc', 0, -10, 24, 11);
  shape(pen, '#efe9dc', [12, -16, 20, -35, 26, -34, 36, -22, 32, -17, 25, -21, 22, -8]);
  shape(pen, color, [-14, -20, 10, -20, 12, 2, -16, 2]);
  pen.save();
  pen.translate(-3, -19);
  pen.scale(0.85, 0.85);
  soldier(pen, color, STEEL);
  pen.restore();
  line(pen, STEEL, 3, [-12, -24, 44, -38]);
}

function catapult(pen: Pen, color: string): void {
  shadow(pen, 12, 34, 11);
  line(pen, DARK_WOOD, 7, [12, -4, -27, -33]);
  oval(pen, DARK_STONE, -28, -39, 8);
  shape(pen, WOOD, [-2, -4, 10, -36, 16, -36, 24, -4]);
  box(pen, color, -30, -9, 60, 13);
  for (const x of [-19, 19]) {
    oval(pen, WOOD, x, 6, 10);
    oval(pen, STEEL, x, 6, 2.5, 2.5, 0);
  }
}

function banner(pen: Pen, color: string, x: number, y: number): void {
  line(pen, DOORWAY, 3, [x, y, x, y - 40]);
  shape(pen, color, [x, y - 40, x + 30, y - 31, x, y - 20]);
}

/** A battlemented wall that stands on `foot`. */
function wall(pen: Pen, centre: number, foot: number, width: number, height: number): void {
  const left = centre - width / 2;
  const top = foot - height;
  const merlon = width / (2 * Math.round(width / 26) + 1);
  for (let x = left; x < left + width - 1; x += 2 * merlon) box(pen, STONE, x, top - 10, merlon, 14);
  box(pen, STONE, left, top, width, height);
  box(pen, '#0002', left + width * 0.72, top, width * 0.28, height, 0);
  for (let y = top + 14, odd = 0; y < foot - 4; y += 14, odd = 1 - odd) {
    for (let x = left + 5 + odd * 11; x < left + width - 14; x += 24) line(pen, DARK_STONE, 2, [x, y, x + 10, y]);
  }
}

function gate(pen: Pen, foot: number, half: number, height: number): void {
  const top = foot - height;
  shape(pen, DOORWAY, [-half, foot, -half, top + half, -half / 2, top, half / 2, top, half, top + half, half, foot]);
}

function mine(pen: Pen, color: string): void {
  shadow(pen, 26, 64);
  shape(pen, DARK_STONE, [-58, 36, -48, -12, -22, -44, 14, -50, 44, -18, 58, 36]);
  shape(pen, STONE, [-46, -10, -22, -42, 12, -47, -6, -18], 0);
  gate(pen, 36, 19, 42);
  line(pen, WOOD, 7, [-21, 34, -21, -2, 21, -2, 21, 34]);
  shape(pen, color, [-34, 0, -24, -18, 24, -18, 34, 0]);
  for (const x of [34, 48, 41]) oval(pen, '#ffd447', x, x === 41 ? 27 : 36, 8, 7);
  banner(pen, color, 12, -46);
}

function barracks(pen: Pen, color: string): void {
  shadow(pen, 34, 78);
  box(pen, '#e6d6b0', -60, -8, 120, 54);
  for (const x of [-56, -30, 30, 56]) line(pen, DARK_WOOD, 4, [x, -4, x, 44]);
  gate(pen, 46, 15, 38);
  shape(pen, color, [-70, -2, -50, -56, 50, -56, 70, -2]);
  for (const y of [-42, -28, -14]) line(pen, '#0003', 3, [-50 - (y + 56) / 3, y, 50 + (y + 56) / 3, y]);
  banner(pen, color, 0, -56);
}

function tower(pen: Pen, color: string): void {
  shadow(pen, 24, 50);
  wall(pen, 0, 34, 56, 96);
  wall(pen, 0, -54, 72, 24);
  shape(pen, color, [-13, -54, 13, -54, 13, -14, 0, -4, -13, -14]);
  gate(pen, 34, 9, 24);
  banner(pen, color, 0, -84);
}

function keep(pen: Pen, color: string): void {
  shadow(pen, 52, 132);
  wall(pen, 0, 20, 96, 126);
  shape(pen, color, [-18, -92, 18, -92, 18, -42, 0, -28, -18, -42]);
  banner(pen, color, 0, -112);
  wall(pen, 0, 72, 160, 72);
  for (const x of [-84, 84]) {
    wall(pen, x, 80, 48, 112);
    shape(pen, color, [x - 32, -30, x, -88, x + 32, -30]);
    box(pen, DOORWAY, x - 4, -8, 8, 20, 0);
  }
  gate(pen, 72, 23, 52);
}

/** By kind. Each fits a square of `size` paces. */
export const FIGURES = [
  { size: 120, draw: pikeman },
  { size: 90, draw: archer },
  { size: 112, draw: knight },
  { size: 104, draw: catapult },
  { size: 180, draw: mine },
  { size: 200, draw: barracks },
  { size: 256, draw: tower },
  { size: 312, draw: keep },
];
