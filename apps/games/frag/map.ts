// The level, and what its walls do to lines and bodies. One tile is one unit.

/** The top left quarter, mirrored both ways. # wall, s spawn point, + medkit. */
const QUARTER = [
  '####################',
  '#.......#...........',
  '#.s.....#..s........',
  '#.......#......###..',
  '#...##.........#....',
  '#...##.........#....',
  '#.......#..##.......',
  '#......+#..##.....s.',
  '###..####...........',
  '#..............#..##',
  '#.s.......s....#....',
  '#.....##............',
  '#..#..##...#........',
  '#..#.......#........',
];
const TOP = QUARTER.map((row) => row + [...row].reverse().join(''));
const ROWS = [...TOP, ...TOP.toReversed()];

export const WIDTH = ROWS[0].length;
export const HEIGHT = ROWS.length;
const WALLS = Uint8Array.from(ROWS.join(''), (tile) => Number(tile === '#'));

export interface Point {
  readonly x: number;
  readonly y: number;
}

const centresOf = (mark: string): Point[] =>
  ROWS.flatMap((row, y) => [...row].flatMap((tile, x) => (tile === mark ? [{ x: x + 0.5, y: y + 0.5 }] : [])));

export const SPAWN_POINTS = centresOf('s');
export const MEDKIT_POINTS = centresOf('+');
export const OVERCHARGE_POINT: Point = { x: WIDTH / 2, y: HEIGHT / 2 };

/** Everything outside the map is wall. */
export function isWall(column: number, row: number): boolean {
  return column < 0 || column >= WIDTH || WALLS[row * WIDTH + column] !== 0;
}

/** How far a ray gets along the unit vector (dx, dy), from one grid line to the next, before a wall or its limit. */
export function distanceToWall(x: number, y: number, dx: number, dy: number, limit: number): number {
  let column = Math.floor(x);
  let row = Math.floor(y);
  const perColumn = 1 / Math.abs(dx);
  const perRow = 1 / Math.abs(dy);
  let nextColumn = (dx < 0 ? x - column : column + 1 - x) * perColumn;
  let nextRow = (dy < 0 ? y - row : row + 1 - y) * perRow;
  let distance = 0;
  while (distance < limit && !isWall(column, row)) {
    if (nextColumn < nextRow) {
      distance = nextColumn;
      nextColumn += perColumn;
      column += Math.sign(dx);
    } else {
      distance = nextRow;
      nextRow += perRow;
      row += Math.sign(dy);
    }
  }
  return Math.min(distance, limit);
}

export function isClear(fromX: number, fromY: number, toX: number, toY: number): boolean {
  const dx = toX - fromX;
  const dy = toY - fromY;
  const length = Math.sqrt(dx * dx + dy * dy);
  return length === 0 || distanceToWall(fromX, fromY, dx / length, dy / length, length) === length;
}

/** Moves a disc out of the walls that it overlaps, so that it slides along them and round their corners. */
export function pushOutOfWalls(disc: { x: number; y: number }, radius: number): void {
  // Sides come before corners: else the corner of the next tile in a flat wall would nudge the disc along it.
  const column = Math.floor(disc.x);
  const row = Math.floor(disc.y);
  if (isWall(column - 1, row)) disc.x = Math.max(disc.x, column + radius);
  if (isWall(column + 1, row)) disc.x = Math.min(disc.x, column + 1 - radius);
  if (isWall(column, row - 1)) disc.y = Math.max(disc.y, row + radius);
  if (isWall(column, row + 1)) disc.y = Math.min(disc.y, row + 1 - radius);

  const cornerX = Math.round(disc.x);
  const cornerY = Math.round(disc.y);
  if (!isWall(2 * cornerX - column - 1, 2 * cornerY - row - 1)) return;
  const dx = disc.x - cornerX;
  const dy = disc.y - cornerY;
  const distance = Math.sqrt(dx * dx + dy * dy);
  if (distance >= radius) return;
  disc.x = cornerX + (dx / distance) * radius;
  disc.y = cornerY + (dy / distance) * radius;
}
