// Sizes are in units of the field, speeds in units a second, and times in ticks unless their name says otherwise.

export const WIDTH = 960;
export const HEIGHT = 540;
/** Things come from, and vanish at, this far outside the field. */
export const MARGIN = 100;
export const SECOND = 60;
/** A stick pushed all the way gives this input. */
export const FULL_TILT = 4;

export const SHIP = {
  /** Much smaller than it looks, so that a near miss is a miss. */
  radius: 7,
  speed: 300,
  health: 3,
  bombs: 2,
  maxBombs: 5,
  reload: 9,
  shieldOnArrival: 3 * SECOND,
  shieldAfterHit: 1.5 * SECOND,
  respawn: 2 * SECOND,
};

/** Missiles fall short of the far side, so that a kill there means leaving the safety of the near one. */
export const MISSILE = { radius: 7, speed: 840, lifetime: 48 };
/** Lifetimes end on a tick counted modulo this, which takes few bits. It must exceed the longest of them. */
export const LIFETIME_CYCLE = 64;
/** The missiles of one volley at each level of power: how far from the ship's axis each starts, and its heading. */
// prettier-ignore
export const VOLLEYS = [
  [[0, 0]],
  [[-7, 0], [7, 0]],
  [[-9, -0.07], [0, 0], [9, 0.07]],
  [[-14, -0.14], [-6, 0], [6, 0], [14, 0.14]],
];
export const BULLET = { radius: 5 };
export const BOMB_DAMAGE = 20;
/** Each this many kills without being hit raise the multiplier of the score by one. */
const KILLS_PER_MULTIPLE = 10;
const MAX_MULTIPLIER = 5;
export const multiplier = (streak: number): number =>
  Math.min(MAX_MULTIPLIER, 1 + Math.floor(streak / KILLS_PER_MULTIPLE));

export const Kind = { Drone: 0, Dart: 1, Gunner: 2, Mine: 3, Brood: 4, Mite: 5, Rock: 6, Queen: 7 } as const;
/** By kind. `health` is for a crew of one. */
export const MONSTERS = [
  { radius: 15, health: 1, points: 10 },
  { radius: 14, health: 3, points: 25 },
  { radius: 22, health: 12, points: 60 },
  { radius: 16, health: 4, points: 30 },
  { radius: 34, health: 28, points: 100 },
  { radius: 10, health: 1, points: 5 },
  { radius: 28, health: 9, points: 15 },
  { radius: 74, health: 640, points: 2000 },
];
/** Each player after the first adds this share to a monster's health. */
export const HEALTH_PER_ALLY = 0.8;

export const Gift = { None: 0, Power: 1, Repair: 2, Bomb: 3, Life: 4 } as const;
export const PICKUP = { radius: 30, speed: 70, points: 50 };

/** `pace` multiplies the speed of bullets and of charges, and how often monsters fire. */
export const DIFFICULTIES = [
  { name: 'Easy', lives: 8, pace: 0.75 },
  { name: 'Normal', lives: 3, pace: 1 },
  { name: 'Hard', lives: 1, pace: 1.4 },
];

/** What a victory pays for each ship that was not needed. */
export const POINTS_PER_SPARE_SHIP = 1000;
