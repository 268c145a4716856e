// Every picture, painted once. Whatever has a front faces right, which is a rotation of 0.
import type { Texture } from 'pixi.js';
import { cssColor, playerColor } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';

type Pen = CanvasRenderingContext2D;

/** By kind, and by gift. */
export const MONSTER_COLORS = [0x8dff5a, 0xffd23e, 0xff5d8f, 0xff7a3c, 0xb879ff, 0xe0a6ff, 0xa9a3b8, 0xff4fd8];
export const GIFT_COLORS = [0, 0x5ce1ff, 0x6df08a, 0xffc24d, 0xff8fc7];
const SHELL = '#1b1230';

/** Closes a shape from the points of its lower half, given as x, y, x, y… from the nose to the tail. */
function mirrored(half: number[], rounded = false): Path2D {
  const lower = half.flatMap((x, i) => (i % 2 ? [] : [[x, half[i + 1]]]));
  const points = [...lower, ...lower.toReversed().map(([x, y]) => [x, -y])];
  const path = new Path2D();
  points.forEach(([x, y], i) => {
    const [nextX, nextY] = points[(i + 1) % points.length];
    if (rounded && i > 0) path.quadraticCurveTo(x, y, (x + nextX) / 2, (y + nextY) / 2);
    else path.lineTo(x, y);
  });
  path.closePath();
  return path;
}

/** A shape round the origin, whose corners lie at these distances. */
function radial(radii: number[]): Path2D {
  const path = new Path2D();
  radii.forEach((radius, i) => {
    const angle = (i / radii.length) * 2 * Math.PI;
    path.lineTo(Math.cos(angle) * radius, Math.sin(angle) * radius);
  });
  path.closePath();
  return path;
}

/** Armour: dark, lit from its edges by a glowing rim. */
function plate(pen: Pen, shape: Path2D, color: number, depth = 7, base = SHELL): void {
  pen.save();
  pen.lineJoin = 'round';
  pen.shadowColor = cssColor(color, 0.7);
  pen.shadowBlur = 12;
  pen.fillStyle = base;
  pen.fill(shape);
  pen.shadowBlur = 0;
  pen.lineWidth = 1.4;
  pen.strokeStyle = cssColor(color);
  pen.stroke(shape);
  pen.clip(shape);
  pen.strokeStyle = cssColor(color, 0.16);
  for (const share of [1, 0.6, 0.3]) {
    pen.lineWidth = depth * 2 * share;
    pen.stroke(shape);
  }
  pen.restore();
}

function orb(pen: Pen, x: number, y: number, radius: number, color: number): void {
  const light = pen.createRadialGradient(x, y, 0, x, y, radius * 2);
  light.addColorStop(0.22, '#fff');
  light.addColorStop(0.45, cssColor(color));
  light.addColorStop(0.55, cssColor(color, 0.4));
  light.addColorStop(1, cssColor(color, 0));
  pen.fillStyle = light;
  pen.fillRect(x - radius * 2, y - radius * 2, radius * 4, radius * 4);
}

function ship(pen: Pen, color: number): void {
  plate(pen, mirrored([8, 0, 2, 7, -10, 19, -17, 19, -12, 8, -15, 0]), color, 5, cssColor(color, 0.75));
  plate(pen, mirrored([9, 13, -8, 15, -8, 12, 9, 12, -8, 11, -8, 0]), color, 1, '#dfe9ff');
  plate(pen, mirrored([25, 0, 10, 4.5, -4, 7, -16, 5, -18, 3]), 0xffffff, 2, '#c6d3ee');
  pen.fillStyle = '#101a33';
  pen.fill(mirrored([13, 0, 4, 3.6, -5, 3, -7, 0], true));
  orb(pen, 1, 0, 2.6, color);
}

/** By kind: how large a canvas each needs, and how to paint it. */
// prettier-ignore
const MONSTER_ART: [size: number, paint: (pen: Pen, color: number) => void][] = [
  [56, (pen, color) => {
    plate(pen, mirrored([4, 0, 12, 17, -2, 19, -17, 12, -6, 6, -10, 0]), color, 3);
    plate(pen, mirrored([16, 0, 12, 9, -6, 10, -14, 0], true), color, 4);
    orb(pen, 5, 0, 4, color);
  }],
  [64, (pen, color) => {
    plate(pen, mirrored([25, 0, 2, 7, -18, 17, -11, 5, -19, 0]), color, 4);
    plate(pen, mirrored([14, 0, -4, 4, -10, 0]), color, 2);
    orb(pen, 0, 0, 3, 0xff5030);
  }],
  [84, (pen, color) => {
    plate(pen, mirrored([32, 0, 32, 3.5, 8, 5, 8, 0]), color, 2);
    plate(pen, mirrored([0, 0, 6, 14, 22, 19, 4, 27, -16, 23, -25, 9, -18, 0]), color);
    plate(pen, radial(Array(8).fill(14)), color, 4);
    orb(pen, 0, 0, 6, color);
  }],
  [60, (pen, color) => {
    plate(pen, radial(Array.from({ length: 24 }, (_, i) => (i % 3 ? 12 : 22))), color, 3);
    plate(pen, radial(Array(16).fill(11)), color, 3);
    orb(pen, 0, 0, 5, 0xff3322);
  }],
  [112, (pen, color) => {
    plate(pen, mirrored([20, 0, 44, 11, 24, 20, 22, 38, 6, 28, -8, 42, -16, 27, -36, 32, -32, 14, -47, 0]), color, 4);
    plate(pen, mirrored([36, 0, 32, 24, -6, 35, -36, 22, -38, 0], true), color, 11);
    for (const [x, y] of [[-20, 8], [-8, 17], [-5, 5], [8, 14]]) for (const side of [-1, 1]) orb(pen, x, y * side, 3.6, color);
    orb(pen, 22, 0, 6, 0xff5d8f);
  }],
  [40, (pen, color) => {
    plate(pen, mirrored([7, 0, 13, 4, 3, 6, -3, 12, -5, 5, -13, 0]), color, 3);
    orb(pen, 1, 0, 2.6, color);
  }],
  [80, (pen, color) => {
    plate(pen, radial([30, 27, 32, 26, 29, 33, 27, 24, 31, 29, 25]), color, 9, '#37324a');
    pen.fillStyle = '#0e0a1c70';
    for (const [x, y, radius] of [[-10, -7, 7], [10, 9, 5], [9, -12, 3.5], [-8, 13, 3]]) {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }],
  [280, (pen, color) => {
    plate(pen, mirrored([0, 0, 20, 60, 48, 104, -6, 84, -30, 122, -46, 76, -98, 100, -78, 48, -128, 40, -92, 14, -110, 0]), 0x8a5bff, 14);
    plate(pen, mirrored([-20, 0, -30, 50, -80, 44, -118, 0], true), color, 12);
    plate(pen, mirrored([50, 0, 58, 22, 104, 14, 84, 44, 44, 58, 20, 0]), 0xffd23e, 6);
    plate(pen, mirrored([70, 0, 62, 46, 10, 76, -48, 56, -62, 0], true), color, 18);
    plate(pen, mirrored([58, 0, 40, 26, 6, 40, -28, 26, -40, 0]), color, 9);
    for (const side of [-1, 1]) {
      for (const [x, y, radius] of [[46, 30, 5], [22, 50, 6], [-10, 53, 5], [-38, 38, 4], [-78, 18, 5]]) orb(pen, x, y * side, radius, 0xffd23e);
    }
    orb(pen, 10, 0, 19, color);
  }],
];

/** By gift: a bolt, a cross, a burst and a heart. */
const GIFT_SIGNS = [
  'M0 0',
  'M3 -10L-7 2H-1L-3 10L7 -2H1Z',
  'M-3 -9H3V-3H9V3H3V9H-3V3H-9V-3H-3Z',
  'M0 -11L2.5 -4L8 -8L4 -2.5L11 0L4 2.5L8 8L2.5 4L0 11L-2.5 4L-8 8L-4 2.5L-11 0L-4 -2.5L-8 -8L-2.5 -4Z',
  'M0 9C-16 -2 -6 -13 0 -4C6 -13 16 -2 0 9Z',
];

export type Art = Record<'ships' | 'missiles' | 'monsters' | 'gifts', Texture[]> & { bullet: Texture };

export function paintArt(stage: Stage): Art {
  const seatColors = [0, 1, 2, 3, 4].map(playerColor);
  return {
    ships: seatColors.map((color) => stage.paint(68, 56, (pen) => ship(pen, color))),
    missiles: seatColors.map((color) =>
      stage.paint(44, 12, (pen) => {
        pen.scale(3.8, 1);
        orb(pen, 0, 0, 2.8, color);
      }),
    ),
    monsters: MONSTER_ART.map(([size, paint], kind) =>
      stage.paint(size, size, (pen) => paint(pen, MONSTER_COLORS[kind])),
    ),
    gifts: GIFT_SIGNS.map((sign, gift) =>
      stage.paint(56, 56, (pen) => {
        plate(pen, radial(Array(6).fill(19)), GIFT_COLORS[gift], 8, '#0d2238');
        pen.fillStyle = '#fff';
        pen.fill(new Path2D(sign));
      }),
    ),
    bullet: stage.paint(28, 28, (pen) => orb(pen, 0, 0, 6.5, 0xff3b4e)),
  };
}
