// Darkens everything that cannot be seen from a point.
import { MeshSimple, Texture } from 'pixi.js';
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

/** A ring of wedges. Rays go just past both sides of every corner, and each wedge lies beyond the ends of two. */
export class Shadow extends MeshSimple {
  private readonly rays: Float64Array;

  constructor() {
    const rays = EVEN_RAYS + CORNERS.length * 2;
    const wedges = Array.from({ length: rays }, (_, ray) => [0, 1, 2, 1, 2, 3].map((n) => (ray * 2 + n) % (rays * 2)));
    const [vertices, uvs] = [new Float32Array(rays * 4), new Float32Array(rays * 4)];
    super({ texture: Texture.WHITE, vertices, uvs, indices: Uint32Array.from(wedges.flat()) });
    this.rays = new Float64Array(rays);
    this.tint = 0x070912;
    this.alpha = 0.64;
  }

  castFrom({ x, y }: Point): void {
    const { rays, vertices } = this;
    let count = 0;
    while (count < EVEN_RAYS) rays[count] = (count++ / EVEN_RAYS) * 2 * Math.PI - Math.PI;
    for (const corner of CORNERS) {
      const bearing = Math.atan2(corner.y - y, corner.x - x);
      rays[count++] = Math.max(-Math.PI, bearing - PAST_CORNER_RADIANS);
      rays[count++] = Math.min(Math.PI, bearing + PAST_CORNER_RADIANS);
    }
    rays.sort().forEach((bearing, ray) => {
      const dx = Math.cos(bearing);
      const dy = Math.sin(bearing);
      const reach = distanceToWall(x, y, dx, dy, RANGE);
      vertices.set([x + dx * reach, y + dy * reach, x + dx * RANGE * 2, y + dy * RANGE * 2], ray * 4);
    });
  }
}
