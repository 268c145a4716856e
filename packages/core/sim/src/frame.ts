import type { Layout, MessageValues } from './layout.js';

/** Replays and lockstep's turns number them in this order. */
export const SEAT_CHANGES = ['join', 'leave', 'drop', 'return'] as const;

/** A change to who is in the match. `join` also connects; `drop` and `return` are a held seat's two edges. */
export interface SeatChange {
  readonly change: (typeof SEAT_CHANGES)[number];
  readonly player: number;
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
  }
}

/** Clients draw between ticks, so a view's lag is finer than a tick. */
export const VIEW_LAG_STEPS = 16;
