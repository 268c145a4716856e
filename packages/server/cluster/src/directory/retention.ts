// What is forgotten first, when too much is kept.
import { FULL_MEMORY_SHARE } from '../limits.js';
import { timeAt } from './indexes.js';
import type { EndKind, RoomList, StoreUsage } from './store.js';

export interface Retention {
  readonly maxAgeMs: number;
  readonly maxRooms: number;
  /** Those of running matches count too, but are never dropped. */
  readonly maxReplayBytes: number;
  /** Rooms past the bounds above that are kept because their result has yet to be delivered. */
  readonly maxOverdueResults: number;
}

export interface Expiry {
  /** `room` spares an undelivered result, and `result` does not. */
  readonly of: 'replay' | 'room' | 'result';
  readonly list: RoomList;
  readonly place: string;
}

/** Undefined once all is within bounds. */
export function nextToExpire(usage: StoreUsage, bounds: Retention, wallMs: number): Expiry | undefined {
  const { lists, replayBytes, memory } = usage;
  const oldestOf = (list: RoomList, of: Expiry['of']): Expiry | undefined => {
    const place = lists[list].oldest;
    return place === undefined ? undefined : { of, list, place };
  };

  const oldest = oldestOf('ended', 'room');
  if (oldest && wallMs - timeAt(oldest.place) > bounds.maxAgeMs) return oldest;
  if (lists.overdue.count > bounds.maxOverdueResults) return oldestOf('overdue', 'result');
  const tooMany = kindBeyond(bounds.maxRooms, (kind) => lists[`ended:${kind}`].count);
  if (tooMany) return oldestOf(`ended:${tooMany}`, 'room');

  const isFull = memory && memory.usedBytes > memory.maxBytes * FULL_MEMORY_SHARE;
  const tooLarge = kindBeyond(isFull ? 0 : bounds.maxReplayBytes - replayBytes.running, (kind) => replayBytes[kind]);
  return tooLarge && oldestOf(`replays:${tooLarge}`, 'replay');
}

/**
 * Anyone can leave abandoned rooms behind, quickly and without playing. So the kind that holds more gives up its oldest,
 * and neither can push the other below half.
 */
function kindBeyond(bound: number, sizeOf: (kind: EndKind) => number): EndKind | undefined {
  const [abandoned, concluded] = [sizeOf('abandoned'), sizeOf('concluded')];
  if (abandoned + concluded <= bound) return undefined;
  return abandoned >= concluded ? 'abandoned' : 'concluded';
}
