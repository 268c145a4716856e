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

/** From the room, a reliable game event. */
export const EVENT_MESSAGE = 2;
