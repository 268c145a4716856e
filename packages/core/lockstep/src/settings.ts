import { MAX_DATAGRAM_BYTES } from '#core/wire';
import { PACKET_OVERHEAD_BYTES } from './limits.js';

/** What a room's creator may choose for a lockstep game. */
export interface LockstepSettings {
  /** From an order being given to its taking effect. */
  readonly delayMs: number;
  /** The size of every datagram, without IP and UDP headers. */
  readonly packetBytes: number;
  readonly packetsPerSecond: number;
}

/** Whole numbers, both ends included. A creator can only raise a setting, so `min` is also its default. */
export type LockstepBounds = Record<keyof LockstepSettings, { readonly min: number; readonly max: number }>;

/** With a longer input delay a game feels unresponsive. */
const MAX_DELAY_MS = 2000;

export function lockstepBounds(game: { readonly delayMs: number }): LockstepBounds {
  return {
    delayMs: { min: game.delayMs, max: Math.max(game.delayMs, MAX_DELAY_MS) },
    // With 28 bytes of IP and UDP headers, 20 packets of 62 bytes are 14,400 bits. A choice above the largest datagram
    // is lowered to it.
    packetBytes: { min: 62, max: 1200 },
    // A room's thread reads no packet between two sends, which must therefore come often.
    packetsPerSecond: { min: 20, max: 60 },
  };
}

/** The creator's choices, held within their bounds, and the default for each one left out. */
export function lockstepSettings(
  game: { readonly delayMs: number },
  chosen: Partial<LockstepSettings> = {},
): LockstepSettings {
  const bounds = lockstepBounds(game);
  const choose = (name: keyof LockstepSettings) =>
    Math.min(Math.max(chosen[name] ?? 0, bounds[name].min), bounds[name].max);
  return {
    delayMs: choose('delayMs'),
    packetBytes: Math.min(choose('packetBytes'), MAX_DATAGRAM_BYTES),
    packetsPerSecond: choose('packetsPerSecond'),
  };
}

/** The most that a redundant sender puts in one fragment, so that any fragment fits any packet. */
export const fragmentBytesOf = ({ packetBytes }: LockstepSettings): number => packetBytes - PACKET_OVERHEAD_BYTES;
