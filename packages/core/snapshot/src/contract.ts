// A room and its clients keep in step by snapshots or by lockstep. These are the two ends of either.
import type { Member } from '#core/seats';
import type { Frame, Game, Layout, MessageValues, WorldState, OptionValues } from '#core/sim';
import type { Body, Phase } from '#core/wire';
import type { Meter } from './meter.js';

/** The reliable side of a connection. */
export interface Outlet {
  readonly rttMs: number;
  /** The share of the peer's recent packets that never came. */
  readonly loss: number;
  readonly unacknowledgedBytes: number;
  /** Set when too much is unacknowledged: the connection is then dropped, and its client rejoins. */
  overflowed: boolean;
  /** `kind` is 1 to 3. */
  send(kind: number, message: Uint8Array): void;
}

/** Running totals of ticks for which a player's input had come, and had not. */
export interface InputCounters {
  inputsOnTime: number;
  inputsMissed: number;
}

/** Somebody who has come into the room. */
export interface SyncMember extends Pick<Member, 'id' | 'player'> {
  /** Events are kept for a person while they have no connection. */
  readonly isPerson: boolean;
}

/** See `connectionTag`. */
export interface Handshake {
  readonly tag: number;
  readonly previousTag: number;
}

export interface SyncStart {
  /** By player: the id of the member whom the world has in that seat, if it is taken. The match keeps it current. */
  readonly occupants: readonly number[];
  /** From `RoomSync.save`. One that is damaged throws a MalformedError. */
  readonly saved?: Uint8Array;
}

/** The room's end, for one match. */
export interface RoomSync {
  readonly packetsPerSecond: number;
  /** Called whenever they may have changed. What was kept for a member who is not among them is dropped. */
  setMembers(members: readonly SyncMember[]): void;
  /** The body of a new connection, which takes the place of that member's earlier one. */
  open(member: SyncMember, outlet: Outlet, handshake: Handshake): Body;
  /** The connection is gone, though its seat may be held. */
  close(body: Body): void;
  /** `values` are normalised, and name what is in the world now. It is never counted as a command of the seat's person. */
  addBotCommand(player: number, type: number, values: MessageValues): void;
  /**
   * Adds the inputs and commands of the coming tick to a frame that has its seat changes. `bots` is 1 for each player whom
   * a bot plays on that tick: their input is the caller's to write, and their person's commands wait.
   */
  fill(frame: Frame, bots?: Uint8Array): void;
  /** The simulation has just run that frame. */
  stepped(frame: Frame): void;
  /** Called before each round of packets. `running` is false while the room waits, and time stands still. */
  publish(running: boolean, nowMs: number): void;
  /**
   * What a checkpoint must hold besides the world, valid until the next call. If the match is `moving`, no client will
   * see a later tick here.
   */
  save(moving: boolean): Uint8Array;
}

/** A world that a client draws or reads. The session turns it into a Scene or a State. */
export interface Picture {
  readonly state: WorldState;
  /** Fractional in a scene. */
  readonly tick: number;
  key(entity: number): number;
}

/** What a client's end tells its session. */
export interface SyncListener {
  snapshot(tick: number): void;
  spawn(entity: number): void;
  despawn(entity: number, reason: 'destroyed' | 'out-of-view'): void;
  /** `type` is its place in `Layout.events`. */
  event(type: number, values: MessageValues): void;
  drawn(type: number, values: MessageValues): void;
  /** Reliable events up to this tick are lost to this client. */
  gap(tick: number): void;
  /** The rules threw on this client, which goes on without running them. */
  fault(error: Error): void;
}

export interface SyncStats {
  sendRate: number;
  snapshots: number;
  corrections: number;
  interpolationDelayMs: number;
  inputSlackTicks: number;
  frames: number;
  extrapolatedFrames: number;
}

/** What a client's end can read of its session. The session keeps it current. */
export interface SyncContext {
  readonly layout: Layout;
  readonly player: number;
  /** Undefined for a client that has the schema alone. */
  readonly game: Game | undefined;
  readonly options: OptionValues;
  readonly phase: Phase;
  /** By player: 0 absent, 1 held, 2 connected. */
  readonly presence: Uint8Array;
  /** By player, as in `WorldState.roles`. */
  readonly roles: Uint16Array;
  /** By player: the id of the member in that seat, or 0. */
  readonly memberIds: readonly number[];
  readonly stats: SyncStats;
  readonly listener: SyncListener;
  /** Absent until somebody asks what the bits are spent on. */
  readonly meter?: Meter;
}

/** A client's end. It outlives its connections, so that commands survive a rejoin. */
export interface ClientSync {
  /** The body of a new connection. A restore has undone the ticks after `forkTick`, which is Infinity if there was none. */
  open(outlet: Outlet, forkTick: number): Body;
  /** Whether the room may go on from what the last connection brought. */
  readonly resumable: boolean;
  /** Whether `match` and `player` are whole, as the room had them on the newest tick. */
  readonly hasAllRows: boolean;
  /** Of the last reliable event, where those can come ahead of their snapshots. */
  readonly eventTick?: number;
  /** There will be no more connections. The last world can still be read. */
  close?(): void;
  /** A packet has been read. A connection's last ones have messages and no body. */
  received?(): void;
  /** Moves its clocks on. Returns whether a packet is due, which the session then sends. */
  advance(nowMs: number): boolean;
  /** When `advance` next has something to do. */
  readonly nextWakeMs: number;
  /** A code for each input field, held until the next call. */
  setInput(codes: Int32Array, nowMs: number): void;
  /** `values` are normalised. Throws if too many commands are waiting. */
  command(type: number, values: MessageValues, nowMs: number): void;
  /** The newest that is known, exactly as the server had it. */
  newest(): Picture;
  /** What to draw now. */
  scene(nowMs: number): Picture;
}
