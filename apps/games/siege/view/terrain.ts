import { Sprite } from 'pixi.js';
import type { Stage } from 'roomkeep/view';
import { CENTRE, homeOf, LAKES, MAP_SIZE, VEINS, WOODS } from '../map.js';
import { line, oval, shadow, shape } from './pen.js';
import type { Pen } from './pen.js';

const GRASS = '#4f7d3a';
export const WATER = '#3a7ca8';
export const LEAVES = '#24512e';
export const GOLD = '#ffd447';
const EARTH = '#a58d5a';

const anywhere = () => Math.random() * MAP_SIZE;
const within = (paces: number) => (Math.random() * 2 - 1) * paces;

function paintGround(pen: Pen): void {
  pen.translate(-CENTRE, -CENTRE);
  pen.fillStyle = GRASS;
  pen.fillRect(0, 0, MAP_SIZE, MAP_SIZE);
  for (let i = 0; i < 500; i++) {
    const radius = 140 + within(90);
    oval(pen, i % 2 ? '#86a8480f' : '#1f4a2a0f', anywhere(), anywhere(), radius, radius * 0.6, 0);
  }
  for (let player = 1; player <= 4; player++) {
    const home = homeOf(player);
    for (let i = 0; i < 40; i++) oval(pen, `${EARTH}18`, home.x + within(90), home.y + 30 + within(70), 130, 100, 0);
    for (let along = 0; along < 1; along += 0.005) {
      const bend = Math.sin(along * Math.PI) * 300;
      const x = home.x + (CENTRE - home.x) * along + bend * Math.sign(CENTRE - home.x);
      oval(pen, `${EARTH}20`, x + within(14), home.y + (CENTRE - home.y) * along + within(14), 46, 40, 0);
    }
  }
  for (let i = 0; i < 2500; i++) {
    const [x, y] = [anywhere(), anywhere()];
    if (i % 8) line(pen, i % 2 ? '#3d682f' : '#6a9646', 3, [x - 6, y - 9, x, y, x + 2, y - 12]);
    else oval(pen, i % 16 ? '#f3efd2' : '#e9c95c', x, y, 4, 4, 0);
  }
  for (const { x, y, radius } of WOODS) oval(pen, '#1c3d2488', x, y, radius + 8, radius + 8, 0);
  for (const { x, y, radius } of LAKES) {
    for (let angle = 0; angle < 2 * Math.PI; angle += 0.12) {
      oval(
        pen,
        '#c9b57d',
        x + Math.cos(angle) * (radius - 20),
        y + Math.sin(angle) * (radius - 20),
        44 + within(10),
        44,
        0,
      );
    }
    ['#6fb0c9', WATER, '#33709c', '#2d6692'].forEach((blue, depth) => {
      const reach = radius - 6 - depth * depth * 16;
      oval(pen, blue, x, y, reach, reach, 0);
    });
    for (let i = 0; i < 16; i++) {
      const [left, top] = [x + within(radius * 0.6), y + within(radius * 0.6)];
      line(pen, '#fff4', 3, [left - 16, top, left - 5, top - 4, left + 5, top, left + 16, top - 4]);
    }
  }
}

function paintTree(pen: Pen): void {
  shadow(pen, 12, 30);
  line(pen, '#4a2f18', 9, [0, 12, 0, -4]);
  [LEAVES, '#2d6337', '#3a7742'].forEach((green, tier) => {
    const [half, foot] = [32 - tier * 7, 2 - tier * 19];
    shape(pen, green, [-half, foot, 0, foot - 38, half, foot]);
  });
}

function paintVein(pen: Pen): void {
  oval(pen, `${EARTH}aa`, 0, 10, 58, 38, 0);
  for (const [x, y] of [
    [2, -4],
    [-26, 12],
    [24, 18],
  ]) {
    shape(pen, '#8b887f', [x - 22, y + 12, x - 14, y - 14, x + 8, y - 20, x + 22, y + 10]);
    shape(pen, GOLD, [x - 9, y + 2, x - 3, y - 12, x + 9, y - 6, x + 6, y + 5], 1);
  }
}

export function addTerrain(stage: Stage): void {
  const layer = stage.layer();
  layer.addChild(new Sprite({ texture: stage.paint(MAP_SIZE, MAP_SIZE, paintGround, 0.5), x: CENTRE, y: CENTRE }));
  const vein = stage.paint(120, 100, paintVein);
  for (const { x, y } of VEINS) layer.addChild(new Sprite({ texture: vein, x, y }));

  const texture = stage.paint(72, 152, paintTree);
  for (const { x, y, radius } of WOODS) {
    for (let down = -radius; down <= radius; down += 38) {
      for (let right = -radius; right <= radius; right += 46) {
        if (Math.hypot(right, down) > radius - 14) continue;
        layer.addChild(
          new Sprite({ texture, x: x + right + within(12), y: y + down + within(8), scale: 1 + within(0.2) }),
        );
      }
    }
  }
}
