// The figures of everything that can be trained or built. Distances are in paces, of which a troop is 36 wide.

export const TICK_RATE = 20;
export const MAX_TROOPS = 125;
export const MAX_BUILDINGS = 16;

export const PIKEMAN = 0;
export const ARCHER = 1;
export const KNIGHT = 2;
export const CATAPULT = 3;
export const MINE = 4;
export const BARRACKS = 5;
export const TOWER = 6;
export const KEEP = 7;

export interface Kind {
  readonly name: string;
  readonly hint: string;
  readonly gold: number;
  /** How many troops that gold buys. */
  readonly squad: number;
  /** To train or to build. */
  readonly seconds: number;
  readonly health: number;
  readonly radius: number;
  /** Paces a tick. */
  readonly speed: number;
  /** From edge to edge. */
  readonly reach: number;
  readonly damage: number;
  readonly reloadTicks: number;
  /** The kind to which it does double damage. */
  readonly beats?: number;
}

const troop = { squad: 5, seconds: 7, radius: 18, reach: 20, reloadTicks: 16 };
const building = { squad: 1, seconds: 8, speed: 0, reach: 0, damage: 0, reloadTicks: 1 };

// prettier-ignore
export const KINDS: readonly Kind[] = [
  { ...troop, name: 'Pikemen', hint: 'Beat knights', gold: 50, health: 60, speed: 6, damage: 6, beats: KNIGHT },
  { ...troop, name: 'Archers', hint: 'Beat pikemen', gold: 60, health: 32, speed: 6, reach: 290, damage: 6, reloadTicks: 22, beats: PIKEMAN },
  { ...troop, name: 'Knights', hint: 'Beat archers', gold: 75, squad: 3, health: 165, radius: 22, speed: 12, damage: 11, beats: ARCHER },
  { ...troop, name: 'Catapult', hint: 'Outranges towers', gold: 90, squad: 1, seconds: 10, health: 70, radius: 28, speed: 4, reach: 500, damage: 18, reloadTicks: 70 },
  { ...building, name: 'Mine', hint: 'Earns gold on a vein', gold: 100, health: 400, radius: 56 },
  { ...building, name: 'Barracks', hint: 'Trains one more squad at a time', gold: 120, seconds: 10, health: 600, radius: 68 },
  { ...building, name: 'Tower', hint: 'Shoots at attackers', gold: 110, seconds: 12, health: 600, radius: 44, reach: 360, damage: 16, reloadTicks: 12 },
  { ...building, name: 'Keep', hint: 'Lose it and you are out', gold: 0, health: 3000, radius: 112, reach: 340, damage: 16, reloadTicks: 8 },
];

export const isTroop = (kind: number): boolean => kind < MINE;

/** How far a troop goes out of its way for a fight. */
export const NOTICE = 340;
/** Each second, from a keep and from each mine. */
export const INCOME = 3;
export const BOULDER_FLIGHT_TICKS = 24;
export const BOULDER_BLAST = 60;
/** A boulder does this many times its damage to a building. */
export const BOULDER_BREACH = 6;
