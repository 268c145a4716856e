// The shapes that the physics and the picture share. Lengths are in metres, and y is up.
export const PLAYERS = 4;
export const FLOOR_RADIUS = 8;
export const BALL_RADIUS = 0.6;
export const CRATE_SIZE = 0.9;

export interface Point {
  x: number;
  y: number;
  z: number;
}

const PYRAMID_ROWS = 3;
const PYRAMIDS = [
  { x: 0, z: -5.2, alongX: true },
  { x: 0, z: 5.2, alongX: true },
  { x: -5.2, z: 0, alongX: false },
  { x: 5.2, z: 0, alongX: false },
];

/** Where each crate starts. */
export const CRATES: Point[] = PYRAMIDS.flatMap(({ x, z, alongX }) => {
  const crates: Point[] = [];
  for (let row = 0; row < PYRAMID_ROWS; row++) {
    for (let place = 0; place < PYRAMID_ROWS - row; place++) {
      const offset = (place - (PYRAMID_ROWS - row - 1) / 2) * CRATE_SIZE * 1.1;
      crates.push({ x: x + (alongX ? offset : 0), y: (row + 0.5) * CRATE_SIZE, z: z + (alongX ? 0 : offset) });
    }
  }
  return crates;
});

export const startOf = (player: number): Point => ({ x: player % 2 ? -1 : 1, y: 2, z: player > 2 ? -1 : 1 });
