// What both ends of a connection by snapshots must agree on.
import type { Layout } from '#core/sim';
import { HISTORY_MS, MIN_PACKETS_PER_SECOND } from './limits.js';

export const packetsPerSecond = (layout: Layout): number => Math.max(layout.sendRate, MIN_PACKETS_PER_SECOND);

/** How many publications a room keeps as baselines, and so how many snapshots a client must keep. */
export const historyDepth = (layout: Layout): number =>
  Math.min(128, Math.max(8, Math.ceil((layout.sendRate * HISTORY_MS) / 1000)));

/** A client reports its loss in this many bits, in steps of `1 / LOSS_STEPS`. */
export const LOSS_BITS = 5;
export const LOSS_STEPS = 64;

// The kinds of reliable message.
/** From a client, a command. From the room, a count of them. */
export const COMMAND_MESSAGE = 1;
/** A reliable game event. */
export const EVENT_MESSAGE = 2;
/** What a new connection needs in order to go on from the last. Its first byte is a `CatchUp`. */
export const CATCH_UP_MESSAGE = 3;

export const CatchUp = {
  /** The member's backlog of events. */
  events: 0,
  /** The entities that were in view at the first snapshot, if it could not mention them all. */
  view: 1,
} as const;
