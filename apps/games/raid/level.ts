import { Gift, HEIGHT, Kind, SECOND } from './figures.js';

interface Wave {
  /** Seconds into the sector. */
  at: number;
  kind: number;
  /** Where each monster enters, in hundredths of the field's height. */
  rows: number[];
  /** Seconds between them. Without it they come abreast. */
  every?: number;
  /** What the last of them leaves behind. */
  gift?: number;
}

const { Drone, Dart, Gunner, Mine, Brood, Rock, Queen } = Kind;
const file = (row: number, count: number) => Array<number>(count).fill(row);

export const SECTORS: { name: string; seconds: number; waves: Wave[] }[] = [
  {
    name: 'The picket line',
    seconds: 40,
    waves: [
      { at: 2, kind: Drone, rows: file(50, 6), every: 0.3 },
      { at: 5, kind: Drone, rows: file(25, 6), every: 0.3 },
      { at: 8, kind: Drone, rows: file(75, 6), every: 0.3, gift: Gift.Power },
      { at: 12, kind: Dart, rows: [30, 70, 50], every: 0.9 },
      { at: 15, kind: Drone, rows: [20, 30, 40, 50, 60, 70, 80], every: 0.25 },
      { at: 19, kind: Gunner, rows: [50], gift: Gift.Bomb },
      { at: 21, kind: Drone, rows: file(18, 7), every: 0.3 },
      { at: 23, kind: Drone, rows: file(82, 7), every: 0.3 },
      { at: 27, kind: Dart, rows: [15, 85, 35, 65], every: 0.6 },
      { at: 30, kind: Gunner, rows: [28, 72], gift: Gift.Repair },
      { at: 33, kind: Drone, rows: file(50, 10), every: 0.25 },
    ],
  },
  {
    name: 'The mined belt',
    seconds: 42,
    waves: [
      { at: 1, kind: Rock, rows: [20, 70, 45, 88, 10, 58, 32, 78, 50, 15], every: 1 },
      { at: 4, kind: Mine, rows: [35, 65, 50], every: 1.6, gift: Gift.Power },
      { at: 10, kind: Drone, rows: [80, 70, 60, 50, 40, 30, 20], every: 0.25 },
      { at: 13, kind: Mine, rows: [15, 50, 85] },
      { at: 15, kind: Rock, rows: [60, 25, 85, 40, 12, 72, 50, 30, 90, 18, 64, 42], every: 0.9 },
      { at: 18, kind: Dart, rows: [20, 80, 50, 35, 65], every: 1, gift: Gift.Repair },
      { at: 25, kind: Gunner, rows: [20, 80] },
      { at: 27, kind: Drone, rows: file(50, 10), every: 0.25 },
      { at: 30, kind: Mine, rows: [25, 75, 40, 60, 10, 90], every: 0.8 },
      { at: 34, kind: Gunner, rows: [50], gift: Gift.Life },
    ],
  },
  {
    name: 'The hatchery',
    seconds: 42,
    waves: [
      { at: 1, kind: Brood, rows: [50], gift: Gift.Power },
      { at: 4, kind: Drone, rows: file(20, 8), every: 0.25 },
      { at: 6, kind: Drone, rows: file(80, 8), every: 0.25 },
      { at: 10, kind: Brood, rows: [28, 72], every: 1.5 },
      { at: 14, kind: Dart, rows: [10, 90, 30, 70, 50], every: 0.5, gift: Gift.Bomb },
      { at: 19, kind: Gunner, rows: [20, 50, 80], every: 0.7 },
      { at: 22, kind: Drone, rows: [15, 85, 25, 75, 35, 65, 45, 55], every: 0.25 },
      { at: 26, kind: Mine, rows: [20, 40, 60, 80], every: 0.5 },
      { at: 29, kind: Brood, rows: [20, 80, 50], every: 1.2, gift: Gift.Repair },
      { at: 35, kind: Dart, rows: [25, 75, 45, 55], every: 0.6 },
    ],
  },
  {
    name: 'The royal guard',
    seconds: 42,
    waves: [
      { at: 1, kind: Drone, rows: [15, 30, 45, 60, 75, 90] },
      { at: 2, kind: Drone, rows: [10, 25, 40, 55, 70, 85], gift: Gift.Power },
      { at: 4, kind: Gunner, rows: [15, 85, 38, 62], every: 0.8 },
      { at: 9, kind: Dart, rows: [10, 26, 42, 58, 74, 90], every: 0.35 },
      { at: 13, kind: Rock, rows: [30, 70, 12, 50, 88, 40], every: 0.8 },
      { at: 14, kind: Brood, rows: [25, 75], gift: Gift.Bomb },
      { at: 18, kind: Mine, rows: [10, 90, 30, 70, 50], every: 0.6 },
      { at: 22, kind: Drone, rows: file(30, 10), every: 0.22 },
      { at: 22, kind: Drone, rows: file(70, 10), every: 0.22, gift: Gift.Power },
      { at: 26, kind: Gunner, rows: [12, 88, 50], every: 0.5 },
      { at: 29, kind: Dart, rows: [90, 74, 58, 42, 26, 10], every: 0.35 },
      { at: 32, kind: Brood, rows: [50], gift: Gift.Repair },
    ],
  },
  { name: 'The Hive Queen', seconds: 0, waves: [{ at: 3, kind: Queen, rows: [50] }] },
];

/** The tick at which each sector begins. */
export const SECTOR_STARTS = SECTORS.map((_, index) =>
  SECTORS.slice(0, index).reduce((ticks, { seconds }) => ticks + seconds * SECOND, 0),
);

/** Every monster of the level, in order of arrival. */
export const ARRIVALS = SECTORS.flatMap(({ waves }, sector) =>
  waves.flatMap(({ at, kind, rows, every = 0, gift = Gift.None }) =>
    rows.map((row, index) => ({
      tick: SECTOR_STARTS[sector] + Math.round((at + index * every) * SECOND),
      kind,
      y: (row * HEIGHT) / 100,
      gift: index === rows.length - 1 ? gift : Gift.None,
    })),
  ),
).sort((a, b) => a.tick - b.tick);
