import {
  angle,
  defineSchema,
  entityRef,
  fixed,
  flag,
  initially,
  int,
  moving,
  notInResult,
  ownerOnly,
  playerRef,
  serverOnly,
} from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';
import { SHIPS, WEAPONS } from './catalogue.js';

export const TICK_RATE = 200;
export const ticks = (seconds: number): number => Math.round(seconds * TICK_RATE);

/** How far a player sees and hears. Earshot is the shorter, so that no sound gives away what is out of sight. */
export const VIEW_RANGE = 1200;
export const EARSHOT = 850;
/** Coordinates end here, beyond the rim of the fullest universe. */
const EXTENT = 2560;
const MAX_MINUTES = 30;

export const Sound = { fire: 0, hit: 1, blast: 2, bump: 3, explosion: 4, warp: 5, repair: 6 } as const;

const coordinate = moving(fixed(-EXTENT, EXTENT, 1 / 4));
const roughCoordinate = fixed(-EXTENT, EXTENT, 4);
const speed = fixed(-2560, 2560, 1);
const model = int(0, SHIPS.length - 1);
const weapon = int(0, WEAPONS.length - 1);
/** A tick's number. Unlike a countdown it does not change on every tick, so it is sent once. */
const moment = int(0, ticks((MAX_MINUTES + 1) * 60));
/** `fullAt` stands for the rounds left: each one fired puts it off by the time that a round takes to come back. */
const weaponState = ownerOnly({ readyAt: moment, fullAt: moment });

export const schema = defineSchema({
  players: { min: 1, max: 64 },
  bots: { fillTo: 5, takeOver: true },
  maxEntities: 1024,
  tickRate: TICK_RATE,
  sendRate: 50,
  bytesPerSecond: 11_800,
  catalogue: { ships: SHIPS, weapons: WEAPONS },
  options: { killLimit: initially(20, int(1, 200)), minutes: initially(6, int(1, MAX_MINUTES)) },
  match: { winner: playerRef(), ...notInResult({ radius: int(0, EXTENT) }) },
  player: {
    kills: int(0, 999),
    deaths: int(0, 999),
    /** `eye` is where the player looks and listens from: their ship or its wreck, and nothing until they choose. */
    ...ownerOnly({ model, eye: entityRef() }),
  },
  input: { left: flag(), right: flag(), accelerate: flag(), brake: flag(), primary: flag(), secondary: flag() },
  commands: { choose: { model } },
  components: {
    Position: { x: coordinate, y: coordinate, heading: moving(angle()) },
    Velocity: ownerOnly({ x: speed, y: speed }),
    Ship: { model, ...ownerOnly({ health: int(0, 511) }), ...serverOnly({ lastHitBy: playerRef() }) },
    Primary: weaponState,
    Secondary: weaponState,
    Shot: { weapon },
    Wreck: ownerOnly({ respawnAt: moment }),
    Salvage: {},
    Lifetime: ownerOnly({ endsAt: moment }),
  },
  events: {
    /** `source` is the player who made it, and `weapon` counts for the first three kinds. */
    sound: { kind: int(0, Sound.repair), weapon, source: playerRef(), x: roughCoordinate, y: roughCoordinate },
    entered: { player: playerRef() },
    destroyed: { victim: playerRef(), by: playerRef() },
  },
});

export type Arena = typeof schema;
export type World = WorldOf<Arena>;
