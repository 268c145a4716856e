// The types that follow from a schema.
import type { Entity, Field, Fields, Player, Tag, Team } from './fields.js';
import type { MessageValues, OptionValues, ReplayPolicy, Value } from './layout.js';

type NumberFields = Record<string, Field>;

export interface Schema {
  players: { min: number; max: number };
  maxEntities: number;
  /** Ticks a second; 60 by default. */
  tickRate?: number;
  /** Packets a second to each client; `tickRate` by default. */
  sendRate?: number;
  /** The most that one client is sent. Whatever does not fit waits its turn, by priority. */
  bytesPerSecond?: number;
  /** Only commands are sent, each taking effect this long after it was given, and every client runs every system. */
  lockstep?: { delayMs: number };
  /** The furthest that `seenBy` looks back. With the default of 0, no history is kept. */
  rewindMs?: number;
  /** Constant JSON that `GET /api/games/:id` serves, such as the figures of each kind of ship. */
  catalogue?: unknown;
  /** Each team has at most `ceil(players.max / count)` seats. `option` names a flag in `options`: a room where it is 0 has no teams. */
  teams?: { count: number; names?: readonly string[]; option?: string };
  /**
   * Needs a `bot.ts`. A quick-joined room is filled to `fillTo` seats, by default `players.min`. With `takeOver`, a bot
   * plays for whoever has dropped or left.
   */
  bots?: { fillTo?: number; takeOver?: boolean };
  /** Each makes matches of `players`. After `botsAfterMs` of waiting it fills one with bots, which is not rated. */
  queues?: Record<string, { players: number; rated?: boolean; options?: OptionValues; botsAfterMs?: number }>;
  /** Who may download a match's replay. By default its players if it may hold anything private, and otherwise anyone. */
  replays?: ReplayPolicy;
  /** False turns the built-in chat off. */
  chat?: boolean;
  /** A room sleeps when it is empty, and is found again by its key. */
  persistent?: boolean;
  /** Predicted systems get the latest inputs of the other players too. */
  shareInputs?: boolean;
  /** Set by the room's creator. */
  options?: Record<string, Field<number | string>>;
  /** A single row that belongs to the match. */
  match?: Fields;
  /** A row for each player, which everyone receives. These rows and `match` make up the result. */
  player?: Fields;
  /** Read from each player on every tick. */
  input?: NumberFields;
  /** Messages from a client. Each is applied once and in order, even across a rejoin. */
  commands?: Record<string, Fields>;
  /** Each name begins with a capital, which keeps it apart from the world's own members. */
  components: Record<string, NumberFields>;
  /** Messages to clients, such as sounds and announcements. */
  events?: Record<string, Fields>;
  /** What the studio's back end says of a player who joins, such as a saved inventory. */
  arrival?: Fields;
  /** Messages from the studio's back end. */
  serverCommands?: Record<string, Fields>;
  /** Messages to the studio's back end, which leave once their tick is stored. */
  reports?: Record<string, Fields>;
}

export type Values<F> = { -readonly [K in keyof F]: F[K] extends Field<infer T> ? T : never };
type Columns<F, Row extends number> = { readonly [K in keyof F]: Record<Row, Values<F>[K]> };
type Components<S extends Schema> = {
  readonly [C in keyof S['components']]: Columns<S['components'][C], Entity> & Tag;
};
export type Init<S extends Schema> = { [C in keyof S['components']]?: Partial<Values<S['components'][C]>> };

export type Command<S extends Schema> = {
  [K in keyof S['commands']]: Values<S['commands'][K]> & { type: K; player: Player };
}[keyof S['commands']];

export type ServerCommand<S extends Schema> = {
  [K in keyof S['serverCommands']]: Values<S['serverCommands'][K]> & { type: K };
}[keyof S['serverCommands']];

/** Who receives an event; without one, everyone does. Each member narrows it further. */
export interface Audience {
  to?: Player | readonly Player[];
  /** Those who are in this team now. */
  team?: Team;
  /** Spectators get it too, whatever `to` and `team` say. */
  spectators?: boolean;
  /** This entity's owner, and whoever could see it at their last send. It may have been despawned since. */
  at?: Entity;
  /** One attempt, if there is space: enough for sounds and sparks. */
  unreliable?: boolean;
}

type Frozen<T> = T extends number | string | ((...args: never[]) => unknown)
  ? T
  : { readonly [K in keyof T]: Frozen<T[K]> };

// These are put together from parts, because `Omit` would lose every member of a world whose components are unknown.

/** What a client can read of a world. */
export type Sight<S extends Schema> = Frozen<Components<S>> & Frozen<Shared<S>>;
/** A world for reading only. */
export type View<S extends Schema> = Sight<S> & Frozen<RulesOnly<S>>;
/** What systems work on. A field of an entity is `w.Position.x[entity]`. `A` is the type of the game's attachment. */
export type WorldOf<S extends Schema, A = unknown> = Components<S> &
  Shared<S> &
  RulesOnly<S> &
  Changes<S> & { readonly attachment: A };

interface Shared<S extends Schema> {
  readonly tick: number;
  /** The length of a tick, in seconds. */
  readonly dt: number;
  readonly options: Readonly<Values<S['options']>>;
  readonly match: Values<S['match']>;
  readonly player: Columns<S['player'], Player>;
  /** Everyone who has a seat, connected or not, in ascending order. */
  players(): readonly Player[];
  /** False for a player who has dropped and whose seat is being held. */
  connected(player: Player): boolean;
  /** From 1, or NO_TEAM in a game without teams. */
  team(player: Player): Team;
  /** Also true while a bot plays for someone who has dropped or left. */
  isBot(player: Player): boolean;
  isCreator(player: Player): boolean;
  /** The entities that had these components when the loop began and still have them, in ascending order. */
  query(...components: Tag[]): Iterable<Entity>;
  count(...components: Tag[]): number;
  has(entity: Entity, component: Tag): boolean;
  owner(entity: Entity): Player;
}

interface RulesOnly<S extends Schema> {
  /** This tick's commands, sorted by player. One player's are in the order given. */
  readonly commands: readonly Command<S>[];
  /** NO_PLAYER, and a player who is not connected, give each field's starting value. */
  input(player: Player): Readonly<Values<S['input']>>;
  /** The entities within `radius`, in ascending order. Positions are those at this system's first call of `near`. */
  near(
    position: Tag & Record<'x' | 'y', Readonly<Record<Entity, number>>>,
    x: number,
    y: number,
    radius: number,
  ): Iterable<Entity>;
}

interface Changes<S extends Schema> {
  /** What the studio's back end sent for this tick, in order. */
  readonly serverCommands: readonly ServerCommand<S>[];
  readonly emit: { readonly [K in keyof S['events']]: (data: Values<S['events'][K]>, audience?: Audience) => void };
  readonly report: {
    readonly [K in keyof S['reports']]: (data: Values<S['reports'][K]>, subject?: { about: Player }) => void;
  };
  /** Asks the room to remove a player, who then leaves on a later tick. */
  kick(player: Player): void;
  /** Gives NO_ENTITY if the world is full. */
  spawn(init: Init<S>, owner?: Player): Entity;
  /** Queries lose it at once. Until the tick ends, its fields and owner can be read and its number is not reused. It may be repeated. */
  despawn(entity: Entity): void;
  /** Gives it these components. Where it has one already, only the fields that are named change. */
  add(entity: Entity, init: Init<S>): void;
  remove(entity: Entity, component: Tag): void;
  setOwner(entity: Entity, owner: Player): void;
  /** Says that its `moving` fields jumped on this tick, so that nothing is interpolated or rewound across the jump. */
  teleported(entity: Entity): void;
  /** At least 0 and less than 1, drawn from the match's seed. */
  random(): number;
  /** From `min` to `max`, both included. */
  randomInt(min: number, max: number): number;
  /** The world with `moving` fields as this player saw them when giving this tick's input, less the entities spawned since. Needs `rewindMs`. */
  seenBy(player: Player): View<S>;
  /** Tells the lobby whether to seat newcomers. Those who have a seat can always rejoin. */
  setJoinable(joinable: boolean): void;
  /** Ends the match when this tick ends. */
  finish(): void;
}

export type System<S extends Schema, A = unknown> = (w: WorldOf<S, A>) => void;

/** The one thing outside its schema that a match may keep from tick to tick, such as a physics engine's world. */
export interface Attachment<S extends Schema, A> {
  /** Runs before `start`, and on each client that predicts. */
  create(w: View<S>): A;
  /** Runs for each checkpoint, and must change nothing. */
  save(it: A): Uint8Array;
  /** What it returns must behave exactly as what was saved would have. */
  load(bytes: Uint8Array): A;
  /** Sets it from the entities: on a client before each new prediction, and in a match that began without one. */
  sync?(it: A, w: View<S>): void;
  /** Releases what the garbage collector cannot, such as WebAssembly's memory. */
  free?(it: A): void;
}

// The fields of another schema are not known to the compiler.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type OldFields = Readonly<Record<string, any>>;

/** A match as it was under its last schema, in the shape of a client's `state()`, with its hidden fields. */
export interface OldState {
  readonly tick: number;
  readonly options: OldFields;
  readonly match: OldFields;
  readonly players: readonly ({ readonly player: Player } & OldFields)[];
  readonly entities: readonly {
    readonly id: Entity;
    readonly owner: Player;
    readonly components: Readonly<Record<string, Readonly<Record<string, number>>>>;
  }[];
}

export interface Rules<S extends Schema, A = unknown> {
  /** Awaited once before any tick, wherever the rules run: to load WebAssembly, say. It is the only asynchronous code. */
  prepare?(): unknown;
  attachment?: Attachment<S, A>;
  /**
   * Runs when a match moves to this schema from another, after its fields were copied by name. Without it, a match that
   * would lose a value stays with its old rules, as it does if this throws.
   */
  migrate?(w: WorldOf<S, A>, old: OldState): void;
  /** Runs once, as soon as `players.min` are connected, and before they `join`. */
  start?(w: WorldOf<S, A>): void;
  /** `arrival` has starting values for whatever the back end did not give. */
  join?(w: WorldOf<S, A>, player: Player, arrival: Values<S['arrival']>): void;
  /** Afterwards, whatever the player still owns has no owner. If it is left out, all of that is despawned. */
  leave?(w: WorldOf<S, A>, player: Player): void;
  /** Every tick runs these, in this order. */
  systems: readonly System<S, A>[];
  /**
   * Runs for each send, and names the entities that a player may see besides their own. Those of higher priority go
   * first. If left out, everyone sees everything.
   */
  interest?(w: View<S>, player: Player, see: (entity: Entity, priority?: number) => void): void;
  /**
   * Judges a line of the built-in chat, between ticks. `false` drops it, and `to` names the only players who get it. A
   * spectator is NO_PLAYER.
   */
  chat?(w: View<S>, player: Player, text: string): boolean | undefined | { to?: readonly Player[] };
}

// Rules both take and give their schema's types, so only `any` admits every game.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export interface Game<S extends Schema = any> {
  readonly schema: S;
  readonly rules: Rules<S>;
}

/** A player's row without its marked fields. It has `team` in a game with teams, and `bot` in a game with bots. */
export type ResultRow = {
  readonly player: number;
  readonly name?: string;
  readonly team?: number;
  readonly bot?: boolean;
} & Record<string, Value | boolean | undefined>;

/** The `match` row, and the rows of the players who were there at the end. */
export interface MatchResult {
  readonly match: MessageValues;
  readonly players: readonly ResultRow[];
}
