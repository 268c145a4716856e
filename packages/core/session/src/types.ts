// What a seat at a match looks like from a client. `roomkeep/client` and `roomkeep/testing` both export these.
import type { RemovalReason } from '#core/seats';
import type { Entity, MatchResult, Player, Schema, Sight, Value, Values } from '#core/sim';
import type { ChatLine, GoodbyeReason, Phase, RosterEntry } from '#core/wire';

export type { ChatLine, Phase, RosterEntry };

/** A plain copy of the newest values that the server has sent: no prediction, no interpolation. */
export interface State {
  tick: number;
  match: Record<string, Value>;
  players: ({ player: number; name: string } & Record<string, unknown>)[];
  entities: { id: number; owner: number; components: Record<string, Record<string, number>> }[];
}

export type { Sight };

/**
 * The world to draw: one's own entities predicted, the others interpolated. `tick` is fractional.
 * It is one object, rewritten by each call of `scene()`.
 */
export type Scene<S extends Schema> = Sight<S> & {
  /** Names an entity for as long as it is drawn and is never reused, unlike its number: key sprites by it. */
  key(entity: Entity): number;
};

export type Mutable<T> = { -readonly [K in keyof T]: T[K] };

export type Status = 'connected' | 'reconnecting' | 'closed';

/** How the room ended, or why this client is no longer in it. */
export type CloseReason = GoodbyeReason | 'hung' | 'lost' | 'unreachable' | 'disconnected';

/** Bytes are datagram payloads: the protocol's header and tag count, IP and UDP headers don't. */
export interface SessionStats {
  readonly rttMs: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
  readonly packetsIn: number;
  /** The share of recent packets from the server that never came, from 0 to 1. */
  readonly loss: number;
  /** Packets a second that the server sends. */
  readonly sendRate: number;
  readonly snapshots: number;
  /** Snapshots that disagreed with the prediction; in lockstep, repairs. */
  readonly corrections: number;
  readonly interpolationDelayMs: number;
  /** How early inputs reach the server. */
  readonly inputSlackTicks: number;
  /** Calls of `scene()`, and those of them that had to guess beyond the newest snapshot. */
  readonly frames: number;
  readonly extrapolatedFrames: number;
}

/** Without the game's types, any name goes. */
type Typed<S extends Schema, Known, Unknown> = Schema extends S ? Unknown : Known;

export type Input<S extends Schema> = Typed<
  S,
  { [K in keyof S['input']]?: number | boolean },
  Record<string, number | boolean>
>;

/** A name and its values, as arguments. */
type Named<S extends Schema, Messages> = Typed<
  S,
  { [K in keyof Messages]: [name: K, values: Values<Messages[K]>] }[keyof Messages],
  [name: string, values: Record<string, Value>]
>;
export type GameEvent<S extends Schema> = Named<S, S['events']>;
export type GameCommand<S extends Schema> =
  | Named<S, S['commands']>
  | [
      name: Typed<
        S,
        { [K in keyof S['commands']]: keyof S['commands'][K] extends never ? K : never }[keyof S['commands']],
        string
      >,
    ];

/** The arguments of each kind of listener. */
export interface SessionEvents<S extends Schema> {
  snapshot: [tick: number];
  /** A game event, as soon as it arrives or is predicted. */
  event: GameEvent<S>;
  /** The same event, during the call of `scene()` that reaches its tick: the moment for its sound and sparks. */
  drawn: GameEvent<S>;
  spawn: [entity: number];
  despawn: [entity: number, reason: 'destroyed' | 'out-of-view'];
  join: [player: number];
  /** The reason is unknown if they went while this client was away. */
  leave: [player: number, reason?: RemovalReason];
  /** Everyone is ready, and the match starts in that long. Undefined once the countdown is over or called off. */
  countdown: [leftMs: number | undefined];
  /** The reason comes with a change in which somebody went. */
  roster: [roster: readonly RosterEntry[], reason?: RemovalReason];
  chat: [line: ChatLine];
  status: [status: Status];
  phase: [phase: Phase];
  /** Packet loss has become high, or low again. */
  congestion: [congested: boolean];
  /** The match was restored from an earlier tick: drop whatever was derived from later ones. */
  reset: [tick: number];
  /** This client was away for more reliable events than a room keeps: some up to this tick never come. */
  gap: [tick: number];
  /** `hasAllRows` has changed. */
  rows: [hasAllRows: boolean];
  /** The room runs another build of the rules than this client has. */
  build: [build: string];
  /** The room did not do something that this client asked for, such as a chat line too many. */
  refused: [message: string];
  /** The rules threw on this client, which goes on without running them. */
  fault: [error: Error];
  closed: [reason: CloseReason];
}

/** What a person's view and a bot act through. */
export interface PlayerControls<S extends Schema> {
  /** 0 for a spectator. */
  readonly player: Player;
  /** Held until the next call; a field left out has its starting value. The SDK samples it once a tick. */
  setInput(input: Input<S>): void;
  command(...command: GameCommand<S>): void;
}

export interface Playing<S extends Schema = Schema> extends PlayerControls<S> {
  readonly status: Status;
  readonly phase: Phase;
  /** Whether `match` and `player` are whole, as the room had them on the newest tick. Large ones take many packets. */
  readonly hasAllRows: boolean;
  readonly stats: SessionStats;
  /** The build of the rules that the room runs. */
  readonly build: string;
  readonly closeReason: CloseReason | undefined;
  readonly result: MatchResult | undefined;
  roster(): readonly RosterEntry[];
  state(): State;
  scene(): Scene<S>;
  /** With `team`, only one's own team gets it. */
  chat(text: string, options?: { team?: boolean }): void;
  /**
   * Bits received since the first call, kept current, by what they described: a component's name, `entities`, `inputs`,
   * `match.FIELD`, `player.FIELD` or `events.NAME`. Empty in lockstep, which sends no state.
   */
  meter(): ReadonlyMap<string, number>;
  /** Returns a function that removes the listener. */
  on<E extends keyof SessionEvents<S>>(event: E, listener: (...args: SessionEvents<S>[E]) => void): () => void;
}

export interface BotContext<S extends Schema> extends PlayerControls<S> {
  /** In [0, 1), from the bot's seed. */
  random(): number;
}

/** The default export of a game's `bot.ts`. It is called once for each seat; what it returns, after each snapshot. */
export type Bot<S extends Schema = Schema> = (context: BotContext<S>) => (w: Sight<S>) => void;

/** A simulated bad link. Each figure applies in each direction. */
export interface LinkOptions {
  latencyMs?: number;
  /** Each packet is delayed by up to this much more, evenly spread, which also reorders packets. */
  jitterMs?: number;
  /** From 0 to 1. */
  loss?: number;
  /** The share of packets that arrive twice. */
  duplicates?: number;
  seed?: number;
}
