// Darkens everything that cannot be seen from a point.
import { Graphics } from 'pixi.js';
import { distanceToWall, HEIGHT, isWall, WIDTH } from './map.js';
import type { Point } from './map.js';
import { RANGE } from './schema.js';

/** These round off the edge of the range. */
const EVEN_RAYS = 64;
const PAST_CORNER_RADIANS = 0.0005;

const CORNERS: Point[] = [];
for (let y = 1; y < HEIGHT; y++) {
  for (let x = 1; x < WIDTH; x++) {
    const walls = [isWall(x, y), isWall(x - 1, y), isWall(x, y - 1), isWall(x - 1, y - 1)].filter(Boolean).length;
    if (walls % 2) CORNERS.push({ x, y });
  }
}

/** A square with the field of view cut out. Its outline is the ends of rays cast just past each corner. */
export class Shadow extends Graphics {
  private readonly rays = new Float64Array(EVEN_RAYS + CORNERS.length * 2);

  castFrom({ x, y }: Point): void {
    const { rays } = this;
    let count = 0;
    while (count < EVEN_RAYS) rays[count] = (count++ / EVEN_RAYS) * 2 * Math.PI - Math.PI;
    for (const corner of CORNERS) {
      const bearing = Math.atan2(corner.y - y, corner.x - x);
      rays[count++] = Math.max(-Math.PI, bearing - PAST_CORNER_RADIANS);
      rays[count++] = Math.min(Math.PI, bearing + PAST_CORNER_RADIANS);
    }
    const outline: number[] = [];
    for (const bearing of rays.sort()) {
      const dx = Math.cos(bearing);
      const dy = Math.sin(bearing);
      const reach = distanceToWall(x, y, dx, dy, RANGE);
      outline.push(x + dx * reach, y + dy * reach);
    }
    this.clear()
      .rect(x - RANGE * 2, y - RANGE * 2, RANGE * 4, RANGE * 4)
      .fill({ color: 0x070912, alpha: 0.64 })
      .poly(outline)
      .cut();
  }
}
