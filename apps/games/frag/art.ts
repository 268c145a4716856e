// Every picture in the game, in tiles. Fighters face right and are pale, so that a tint gives them a player's colour.
import type { Texture } from 'pixi.js';
import { cssColor } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { HEIGHT, isWall, MEDKIT_POINTS, OVERCHARGE_POINT, WIDTH } from './map.js';
import { Item, RADIUS } from './schema.js';

type Pen = CanvasRenderingContext2D;

export const ITEM_COLORS = [0x6df0a0, 0xd98bff];
export const MUZZLE = 0.75;

function disc(pen: Pen, x: number, y: number, radius: number, color: string): void {
  pen.fillStyle = color;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function forEachTile(pen: Pen, draw: (x: number, y: number) => void): void {
  pen.translate(-WIDTH / 2, -HEIGHT / 2);
  for (let y = 0; y < HEIGHT; y++) for (let x = 0; x < WIDTH; x++) draw(x, y);
}

function wallPath(pen: Pen): Path2D {
  const path = new Path2D();
  forEachTile(pen, (x, y) => isWall(x, y) && path.rect(x, y, 1, 1));
  return path;
}

function drawFloor(pen: Pen): void {
  pen.save();
  pen.fillStyle = '#232b3b';
  pen.fillRect(-WIDTH / 2, -HEIGHT / 2, WIDTH, HEIGHT);
  forEachTile(pen, (x, y) => {
    // The middle is warm and the corners are cool, so that a player can tell where they are.
    const outwards = Math.hypot(x + 0.5 - WIDTH / 2, y + 0.5 - HEIGHT / 2) / 22;
    pen.fillStyle = `hsl(${262 - outwards * 70} 22% ${24 + Math.random() * 2.5}%)`;
    pen.fillRect(x + 0.02, y + 0.02, 0.96, 0.96);
    if (Math.random() > 0.04) return;
    pen.fillStyle = '#0003';
    for (let slot = 1; slot < 5; slot++) pen.fillRect(x + 0.2, y + slot * 0.2 - 0.04, 0.6, 0.08);
  });
  for (const point of [...MEDKIT_POINTS, OVERCHARGE_POINT]) {
    const item = point === OVERCHARGE_POINT ? Item.overcharge : Item.medkit;
    disc(pen, point.x, point.y, 0.5 + item * 0.5, cssColor(ITEM_COLORS[item], 0.45));
    disc(pen, point.x, point.y, 0.45 + item * 0.5, '#1c2233');
  }
  pen.restore();
  pen.shadowColor = '#000';
  pen.shadowBlur = 22;
  pen.fill(wallPath(pen));
}

function drawWalls(pen: Pen): void {
  const path = wallPath(pen);
  pen.fillStyle = '#161c2c';
  pen.fill(path);
  pen.clip(path);
  const edges = new Path2D();
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      if (isWall(x, y) !== isWall(x + 1, y)) edges.rect(x + 1, y, 0, 1);
      if (isWall(x, y) !== isWall(x, y + 1)) edges.rect(x, y + 1, 1, 0);
    }
  }
  pen.lineJoin = 'round';
  for (const [width, color] of [[0.4, '#222c46'] as const, [0.11, '#5aa9d6'] as const]) {
    pen.lineWidth = width;
    pen.strokeStyle = color;
    pen.stroke(edges);
  }
}

function drawFighter(pen: Pen): void {
  disc(pen, 0, 0, RADIUS + 0.03, '#0b0e16');
  disc(pen, 0, 0, RADIUS, '#fff');
  disc(pen, 0, 0, RADIUS - 0.05, '#6f7480');
  pen.fillStyle = '#0b0e16';
  pen.fillRect(0, -0.08, MUZZLE, 0.16);
  pen.fillStyle = '#e8ebf2';
  pen.fillRect(0, -0.045, MUZZLE - 0.03, 0.09);
  for (const side of [-1, 1]) disc(pen, 0.02, side * 0.24, 0.14, '#c4c8d2');
  disc(pen, 0, 0, 0.235, '#0b0e16');
  disc(pen, 0, 0, 0.21, '#fff');
  pen.lineWidth = 0.08;
  pen.lineCap = 'round';
  pen.strokeStyle = '#0b0e16';
  pen.beginPath();
  pen.arc(0, 0, 0.12, -0.9, 0.9);
  pen.stroke();
}

function drawSplat(pen: Pen): void {
  for (let drop = 0; drop < 18; drop++) {
    const away = (drop / 18) * 0.75;
    disc(
      pen,
      Math.cos(drop * 2.4) * away,
      Math.sin(drop * 2.4) * away,
      (0.85 - away) * (0.15 + Math.random() * 0.25),
      '#fff',
    );
  }
}

function drawItem(pen: Pen, item: number): void {
  pen.shadowColor = pen.fillStyle = cssColor(ITEM_COLORS[item]);
  pen.shadowBlur = 24;
  pen.scale(0.01, 0.01);
  const cross = 'M-9-27h18v18h18v18H9v18H-9V9h-18V-9h18z';
  const bolt = 'M12-52-30 8h24l-8 44L30-10H6z';
  pen.fill(new Path2D(item === Item.medkit ? cross : bolt));
}

export interface Art {
  floor: Texture;
  walls: Texture;
  fighter: Texture;
  splat: Texture;
  items: Texture[];
}

export function paintArt(stage: Stage): Art {
  return {
    floor: stage.paint(WIDTH, HEIGHT, drawFloor),
    walls: stage.paint(WIDTH, HEIGHT, drawWalls),
    fighter: stage.paint(1.6, 1, drawFighter, 2),
    splat: stage.paint(2, 2, drawSplat),
    items: ITEM_COLORS.map((_, item) => stage.paint(1.6, 1.6, (pen) => drawItem(pen, item), 2)),
  };
}
