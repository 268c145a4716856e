// The land, the same from each of its four corners.

export const MAP_SIZE = 4096;
export const CENTRE = MAP_SIZE / 2;

export interface Point {
  readonly x: number;
  readonly y: number;
}
export interface Circle extends Point {
  readonly radius: number;
}

/** Opposite corners come first, so that two players start far apart. */
function inEachQuarter<P extends Point>(point: P): P[] {
  const { x, y } = point;
  const far = MAP_SIZE;
  return [point, { ...point, x: far - x, y: far - y }, { ...point, x: far - y, y: x }, { ...point, x: y, y: far - x }];
}

/** By player, from 1. */
const HOMES = inEachQuarter({ x: 640, y: 640 });
export const homeOf = (player: number): Point => HOMES[player - 1];

export const VEINS: readonly Point[] = [
  { x: 256, y: 864 },
  { x: 864, y: 256 },
  { x: CENTRE, y: 384 },
  { x: CENTRE, y: 1664 },
].flatMap(inEachQuarter);

// Obstacles are round and stand apart, so a troop finds its way by sliding along them, with no search for a path.
export const LAKES: readonly Circle[] = inEachQuarter({ x: CENTRE, y: 1024, radius: 270 });
export const WOODS: readonly Circle[] = [
  { x: 1440, y: 330, radius: 150 },
  { x: 330, y: 1440, radius: 150 },
  { x: 1500, y: 1500, radius: 100 },
].flatMap(inEachQuarter);
export const OBSTACLES: readonly Circle[] = [...LAKES, ...WOODS];

export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);
export const onMap = ({ x, y }: Point): Point => ({ x: clamp(x, 0, MAP_SIZE - 1), y: clamp(y, 0, MAP_SIZE - 1) });
export const length = (dx: number, dy: number): number => Math.sqrt(dx * dx + dy * dy);
export const distance = (a: Point, b: Point): number => length(a.x - b.x, a.y - b.y);

/** The point that far from `from` on the way to `to`. */
export function toward(from: Point, to: Point, paces: number): Point {
  const share = paces / (distance(from, to) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}
