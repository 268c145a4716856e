import {
  angle,
  array,
  defineSchema,
  entityRef,
  fixed,
  flag,
  initially,
  int,
  moving,
  NO_TEAM,
  notInResult,
  ownerOnly,
  playerRef,
  press,
  serverOnly,
  teamRef,
} from 'roomkeep/game';
import type { Player, View, WorldOf } from 'roomkeep/game';
import { HEIGHT, WIDTH } from './map.js';

export const TICK_RATE = 60;
export const ticks = (seconds: number): number => Math.round(seconds * TICK_RATE);

export const RADIUS = 0.4;
export const RUN_SPEED = 6;
export const FULL_HEALTH = 100;
/** How far a fighter sees and shoots, in tiles. */
export const RANGE = 15;
/** A stick pushed all the way. */
export const FULL_TILT = 7;
const MAX_MINUTES = 30;

export const TEAM_NAMES = ['Ember', 'Tide'] as const;
export const Item = { medkit: 0, overcharge: 1 } as const;

const x = fixed(0, WIDTH, 1 / 64);
const y = fixed(0, HEIGHT, 1 / 64);
const speed = fixed(-RUN_SPEED, RUN_SPEED, 1 / 4);
const tilt = int(-FULL_TILT, FULL_TILT);
const item = int(0, Item.overcharge);
const moment = int(0, ticks((MAX_MINUTES + 1) * 60));

export const schema = defineSchema({
  players: { min: 2, max: 16 },
  teams: { count: 2, names: TEAM_NAMES, option: 'teamPlay' },
  bots: { fillTo: 4, takeOver: true },
  queues: { ranked: { players: 2, rated: true, options: { fragLimit: 10, minutes: 5 }, botsAfterMs: 20_000 } },
  maxEntities: 64,
  tickRate: TICK_RATE,
  rewindMs: 250,
  catalogue: { options: { teamPlay: { label: 'Team deathmatch' } } },
  options: { fragLimit: initially(15, int(1, 100)), minutes: initially(8, int(1, MAX_MINUTES)), teamPlay: flag() },
  match: {
    winner: playerRef(),
    winningTeam: teamRef(),
    /** By team, from 1. A team keeps the frags of those who have left it. */
    ...notInResult({ teamFrags: array(int(0, 999), 3) }),
    ...serverOnly({ ticksUnopposed: moment }),
  },
  player: {
    frags: int(0, 999),
    deaths: int(0, 999),
    /** Where the player looks from: their fighter, or its body. */
    ...ownerOnly({ eye: entityRef() }),
  },
  /** `fire` catches the shortest click, with its aim. `keepFiring` repeats while the trigger is held. */
  input: { moveX: tilt, moveY: tilt, aim: angle(), fire: press(), keepFiring: flag() },
  components: {
    Position: { x: moving(x), y: moving(y) },
    Velocity: ownerOnly({ x: speed, y: speed }),
    Fighter: { aim: moving(angle()), ...ownerOnly({ health: int(0, FULL_HEALTH) }) },
    Rifle: ownerOnly({ readyAt: moment }),
    Overcharge: { endsAt: moment },
    Body: ownerOnly({ respawnAt: moment }),
    Pickup: { item, ready: flag(), ...serverOnly({ readyAt: moment }) },
  },
  events: {
    shot: { by: playerRef(), x, y, aim: angle(), overcharged: flag() },
    hit: { by: playerRef(), victim: playerRef(), x, y, fatal: flag() },
    picked: { by: playerRef(), item, x, y },
    /** Everyone gets this one, so it names no place. */
    fragged: { by: playerRef(), victim: playerRef() },
  },
});

export type Frag = typeof schema;
export type World = WorldOf<Frag>;

/** Everyone is their own ally, and in a free-for-all nobody else's. */
export const areAllies = (w: Pick<View<Frag>, 'team'>, a: Player, b: Player): boolean =>
  a === b || (w.team(a) !== NO_TEAM && w.team(a) === w.team(b));

export const isUnopposed = (w: Pick<View<Frag>, 'team' | 'players'>): boolean =>
  w.players().every((player) => areAllies(w, player, w.players()[0]));

/** The frags that count towards a player's win: their team's, or else their own. */
export const fragsOf = (w: Pick<View<Frag>, 'team' | 'match' | 'player'>, player: Player): number =>
  w.team(player) === NO_TEAM ? w.player.frags[player] : w.match.teamFrags[w.team(player)];
