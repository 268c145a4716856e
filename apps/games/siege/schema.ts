import { defineSchema, entityRef, flag, initially, int, list, moving, playerRef } from 'roomkeep/game';
import type { WorldOf } from 'roomkeep/game';
import type { Sight } from 'roomkeep/client';
import { BOULDER_FLIGHT_TICKS, CATAPULT, KEEP, KINDS, MAX_TROOPS, MINE, TICK_RATE, TOWER } from './kinds.js';
import { MAP_SIZE } from './map.js';

export const SET_UP = 0;
export const COUNTDOWN = 1;
export const BATTLE = 2;
export const OVER = 3;

/** Go to the goal and hold it, fighting whoever comes near. */
export const ADVANCE = 0;
/** Go to the goal, stopping only for attackers who stand in the way. */
export const MARCH = 1;
/** Follow the target until it falls, or until the army is attacked on the way. */
export const HUNT = 2;

/** Goals are kept in cells of this many paces: the smaller the state, the sooner it is repaired. */
export const GOAL_CELL = 16;
export const MAX_QUEUED = 15;

const coordinate = int(0, MAP_SIZE - 1);
const point = { x: coordinate, y: coordinate };
const goal = int(0, MAP_SIZE / GOAL_CELL - 1);
const kind = int(0, KEEP);
const troopKind = int(0, CATAPULT);
const queued = int(0, MAX_QUEUED);
const tally = int(0, 99_999);

export const schema = defineSchema({
  players: { min: 2, max: 4 },
  // No `takeOver`: leaving is how one resigns, and a bot would spend a dropped player's gold.
  bots: { fillTo: 2 },
  queues: { ranked: { players: 2, rated: true, options: { minutes: 15 }, botsAfterMs: 20_000 } },
  // 500 troops, every building, and boulders in the air.
  maxEntities: 767,
  tickRate: TICK_RATE,
  lockstep: { delayMs: 150 },
  catalogue: {
    options: {
      army: { label: 'Troops to start with' },
      riches: { label: 'Gold multiplier' },
      minutes: { label: 'Time limit in minutes' },
    },
    kinds: KINDS,
  },
  options: { army: initially(15, int(0, MAX_TROOPS)), riches: int(1, 10), minutes: initially(20, int(1, 60)) },
  match: { winner: playerRef() },
  player: { score: tally, slain: tally, lost: tally, razed: tally },
  commands: {
    ready: { ready: flag() },
    /** A flag for each troop's number, so that a whole army is selected in 17 bytes. */
    select: { roll: list(flag(), MAX_TROOPS) },
    move: point,
    /** With no target, or one that fell meanwhile, the selection fights its way to the point. */
    attack: { ...point, target: entityRef() },
    halt: {},
    rally: point,
    train: { kind: troopKind },
    build: { ...point, kind: int(MINE, TOWER) },
  },
  components: {
    /** There is one. */
    Clock: { phase: int(SET_UP, OVER), ticksLeft: int(0, 3600 * TICK_RATE) },
    Position: { x: moving(coordinate), y: moving(coordinate) },
    Body: { kind, health: int(0, KINDS[KEEP].health), target: entityRef() },
    Troop: {
      number: int(0, MAX_TROOPS - 1),
      selected: flag(),
      /** Goes no faster than footmen until it sees an enemy. */
      inStep: flag(),
      stance: int(ADVANCE, HUNT),
      goalX: goal,
      goalY: goal,
    },
    Building: { ticksToBuild: int(0, 255) },
    /** Trains a squad at a time. */
    Yard: { kind: troopKind, ticksLeft: int(0, 255) },
    /** On each keep. The last four count the squads that are paid for and wait for a yard. */
    Realm: {
      ready: flag(),
      gold: tally,
      rallyX: coordinate,
      rallyY: coordinate,
      pikemen: queued,
      archers: queued,
      knights: queued,
      catapults: queued,
    },
    Boulder: { ...point, ticksLeft: moving(int(0, BOULDER_FLIGHT_TICKS)) },
  },
  events: {
    struck: { attacker: entityRef(), kind, ...point, toX: coordinate, toY: coordinate, victim: playerRef() },
    landed: point,
    fell: { kind, ...point, player: playerRef() },
    completed: { kind, ...point, player: playerRef() },
    battle: {},
  },
});

export type Siege = typeof schema;
export type World = WorldOf<Siege>;
/** What rules, the view and the bot can all read. */
export type Land = Sight<Siege>;
