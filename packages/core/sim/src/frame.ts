import type { Layout, MessageValues } from './layout.js';

/** Replays and lockstep's turns number them in this order. */
export const SEAT_CHANGES = ['join', 'leave', 'drop', 'return', 'role'] as const;

/** What the room says of whoever is in a seat. */
export interface SeatRole {
  /** 0 for none. */
  readonly team: number;
  readonly bot: boolean;
  readonly creator: boolean;
}

/** The parts of a role as one number, which is how worlds and packets hold it. */
export const ROLE_BOT = 1;
export const ROLE_CREATOR = 2;
export const ROLE_TEAM_SHIFT = 2;

export function packRole({ team = 0, bot, creator }: Partial<SeatRole> = {}): number {
  return (team << ROLE_TEAM_SHIFT) | (bot ? ROLE_BOT : 0) | (creator ? ROLE_CREATOR : 0);
}

export function unpackRole(role: number): SeatRole {
  return { team: role >> ROLE_TEAM_SHIFT, bot: (role & ROLE_BOT) !== 0, creator: (role & ROLE_CREATOR) !== 0 };
}

export function maxRole({ teams }: Layout): number {
  return packRole({ team: teams?.count, bot: true, creator: true });
}

/**
 * A change to who is in the match. `join` also connects; `drop` and `return` are a held seat's two edges; `role` runs
 * no hook.
 */
export interface SeatChange {
  readonly change: (typeof SEAT_CHANGES)[number];
  readonly player: number;
  /** For `join` and `role`: the whole role. What is left out is 0 or false. */
  readonly role?: Partial<SeatRole>;
  /** For `join`: already rounded and within range. Without it, the rules get starting values. */
  readonly arrival?: MessageValues;
}

export interface FrameServerCommand {
  /** Its place in `Layout.serverCommands`. */
  readonly type: number;
  /** Already rounded and within range. A `playerRef` is a seat as it is after this frame's seat changes. */
  readonly values: MessageValues;
}

export interface FrameCommand {
  readonly player: number;
  /** Its place in `Layout.commands`. */
  readonly type: number;
  /** Already rounded and within range. */
  readonly values: MessageValues;
}

/** The whole input of one tick. A seed, the options and the frames are the match. One frame is reused for every tick. */
export class Frame {
  /** Applied in order. */
  readonly seatChanges: SeatChange[] = [];
  /** Each player's are in the order given. */
  readonly commands: FrameCommand[] = [];
  readonly serverCommands: FrameServerCommand[] = [];
  /** The code of each input field, at `player * layout.input.length + field`. */
  readonly inputs: Int32Array;
  /** By player: how far behind this tick their view was, in `VIEW_LAG_STEPS` a tick. */
  readonly viewLag: Uint16Array;

  constructor(layout: Layout) {
    const rows = layout.maxPlayers + 1;
    this.inputs = Int32Array.from(
      { length: rows * layout.input.length },
      (_, index) => layout.input[index % layout.input.length].initialCode,
    );
    this.viewLag = new Uint16Array(rows);
  }

  /** Inputs and view lags stay as they are until they are overwritten. */
  clear(): void {
    // Setting a length calls into the engine, even if it stays the same.
    if (this.seatChanges.length > 0) this.seatChanges.length = 0;
    if (this.commands.length > 0) this.commands.length = 0;
    if (this.serverCommands.length > 0) this.serverCommands.length = 0;
  }
}

/** Clients draw between ticks, so a view's lag is finer than a tick. */
export const VIEW_LAG_STEPS = 16;
