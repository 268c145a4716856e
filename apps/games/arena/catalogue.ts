// The figures of every ship and weapon. Lengths are in world units, of which a screen shows about 1,500 across.

export interface Weapon {
  readonly name: string;
  readonly damage: number;
  /** Relative to the ship. A weapon without speed leaves its shot where it was dropped. */
  readonly speed: number;
  readonly lifeSeconds: number;
  readonly cooldownSeconds: number;
  /** Rounds held, and how long one takes to come back. */
  readonly rounds: number;
  readonly rechargeSeconds: number;
  /** Shots in one round, fanned out. */
  readonly pellets: number;
  readonly radius: number;
  /** Ships this near to an impact are damaged too. */
  readonly blastRadius: number;
}

export interface ShipModel {
  readonly name: string;
  readonly role: string;
  /** Radians a second. */
  readonly turnRate: number;
  readonly acceleration: number;
  readonly topSpeed: number;
  readonly health: number;
  readonly radius: number;
  /** Places in `WEAPONS`. */
  readonly weapons: readonly [primary: number, secondary: number];
}

export const [BLASTER, SCATTER, RAILGUN, TORPEDO, MINE] = [0, 1, 2, 3, 4];

// prettier-ignore
export const WEAPONS: readonly Weapon[] = [
  { name: 'Blaster', damage: 10, speed: 900,  lifeSeconds: 0.7,  cooldownSeconds: 0.17, rounds: 10, rechargeSeconds: 0.35, pellets: 1, radius: 6,  blastRadius: 0 },
  { name: 'Scatter', damage: 9,  speed: 800,  lifeSeconds: 0.45, cooldownSeconds: 0.5,  rounds: 4,  rechargeSeconds: 0.9,  pellets: 4, radius: 5,  blastRadius: 0 },
  { name: 'Railgun', damage: 34, speed: 1900, lifeSeconds: 0.38, cooldownSeconds: 0.8,  rounds: 3,  rechargeSeconds: 1.5,  pellets: 1, radius: 6,  blastRadius: 0 },
  { name: 'Torpedo', damage: 45, speed: 480,  lifeSeconds: 1.4,  cooldownSeconds: 0.7,  rounds: 2,  rechargeSeconds: 4,    pellets: 1, radius: 16, blastRadius: 110 },
  { name: 'Mine',    damage: 60, speed: 0,    lifeSeconds: 10,   cooldownSeconds: 0.5,  rounds: 3,  rechargeSeconds: 4,    pellets: 1, radius: 36, blastRadius: 130 },
];

// prettier-ignore
export const SHIPS: readonly ShipModel[] = [
  { name: 'Wasp',    role: 'Quick and fragile', turnRate: 4.2, acceleration: 640, topSpeed: 430, health: 150, radius: 19, weapons: [BLASTER, MINE] },
  { name: 'Falcon',  role: 'An all-rounder',    turnRate: 3.5, acceleration: 500, topSpeed: 360, health: 210, radius: 23, weapons: [BLASTER, TORPEDO] },
  { name: 'Lancer',  role: 'Strikes from afar', turnRate: 3,   acceleration: 440, topSpeed: 330, health: 180, radius: 22, weapons: [RAILGUN, SCATTER] },
  { name: 'Bulwark', role: 'Slow and heavy',    turnRate: 2.5, acceleration: 360, topSpeed: 290, health: 330, radius: 30, weapons: [SCATTER, TORPEDO] },
];
