import { angle, defineSchema, fixed, flag, initially, int, moving, playerRef, press } from 'roomkeep/game';
import { notInResult, serverOnly } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';
import {
  DIFFICULTIES,
  FULL_TILT,
  Gift,
  HEIGHT,
  LIFETIME_CYCLE,
  MARGIN,
  MONSTERS,
  SECOND,
  SHIP,
  VOLLEYS,
  WIDTH,
} from './figures.js';

const x = fixed(-MARGIN, WIDTH + MARGIN, 1 / 4);
const y = fixed(-MARGIN, HEIGHT + MARGIN, 1 / 4);
const speed = fixed(-1024, 1024, 1);
const ticks = int(0, 1000 * SECOND);
const health = int(0, 4095);
const score = int(0, 9_999_999);
const power = int(0, VOLLEYS.length - 1);
const kind = int(0, MONSTERS.length - 1);
const gift = int(Gift.None, Gift.Life);
const tilt = int(-FULL_TILT, FULL_TILT);
const spot = { x: int(-MARGIN, WIDTH + MARGIN), y: int(-MARGIN, HEIGHT + MARGIN) };

// No field is `ownerOnly`: a game that hides nothing from any player is open to spectators.
export const schema = defineSchema({
  players: { min: 1, max: 4 },
  maxEntities: 320,
  tickRate: SECOND,
  // Hits are judged by what each player saw: a dodge that looked clean was clean.
  rewindMs: 250,
  catalogue: { options: { difficulty: { label: 'Difficulty', choices: DIFFICULTIES.map(({ name }) => name) } } },
  options: { difficulty: initially(1, int(0, DIFFICULTIES.length - 1)) },
  match: {
    won: flag(),
    score,
    sector: int(0, 9),
    /** Spare ships, which the crew shares. */
    lives: int(0, 99),
    ...serverOnly({ clock: ticks, nextArrival: int(0, 9999), largestCrew: int(0, 4), endsIn: ticks }),
  },
  player: {
    score,
    kills: int(0, 9999),
    deaths: int(0, 999),
    /** Kills since last being hit. */
    ...notInResult({ streak: int(0, 999) }),
    ...serverOnly({ respawnIn: ticks, power }),
  },
  input: { dx: tilt, dy: tilt, fire: flag(), bomb: press() },
  components: {
    Position: { x: moving(x), y: moving(y), rotation: moving(angle()) },
    Velocity: serverOnly({ x: speed, y: speed }),
    /** The velocity of a ship or a missile, which is sent because its owner predicts it. */
    Thrust: { x: speed, y: speed },
    /** A tick to end on, not a countdown, which would have to be sent again on every tick. */
    Lifetime: { endsAt: int(0, LIFETIME_CYCLE - 1) },
    Hitbox: serverOnly({ radius: int(0, 127) }),
    Health: { left: health, full: health, ...serverOnly({ damage: health, by: playerRef() }) },
    Ai: serverOnly({ state: int(0, 7), age: ticks, homeY: y, gift }),
    Ship: { power, bombs: int(0, SHIP.maxBombs), bombing: flag(), reload: int(0, SHIP.reload), shield: ticks },
    Missile: {},
    /** `warning` is on while it winds up to strike. */
    Monster: { kind, warning: flag() },
    Bullet: {},
    Pickup: { gift },
  },
  events: {
    bombed: { ...spot, by: playerRef() },
    killed: { ...spot, kind, by: playerRef(), points: int(0, 65_535) },
    hurt: { ...spot, player: playerRef(), fatal: flag() },
    collected: { ...spot, gift },
    enraged: spot,
  },
});

export type Raid = typeof schema;
export type World = WorldOf<Raid>;
