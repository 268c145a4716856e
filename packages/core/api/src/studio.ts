// What a studio's back end sends and is sent.
import { z } from 'zod';
import type { Value } from '#core/sim';
import { MAX_IDENTITY_LENGTH } from './limits.js';
import { Options, Room, Seat } from './rooms.js';
import { Handle, PlayerName, RoomKey } from './text.js';

const Values = z.record(z.string(), z.unknown());

export const StudioRoomRequest = z.strictObject({
  game: Handle,
  options: Options.optional(),
  key: RoomKey.optional().describe('If the game has a room with this key, the seats are reserved in that one'),
  seats: z.array(
    z.strictObject({
      name: PlayerName,
      identity: z.string().min(1).max(MAX_IDENTITY_LENGTH).optional(),
      team: z.int().min(1).optional(),
      arrival: Values.optional(),
    }),
  ),
});
export type StudioRoomRequest = z.infer<typeof StudioRoomRequest>;

export const StudioRoom = z.object({
  room: Room,
  seats: z.array(Seat).describe('Each goes to its player, in the order asked for'),
});
export type StudioRoom = z.infer<typeof StudioRoom>;

export const SendRequest = z.strictObject({
  name: Handle,
  values: Values.optional().describe("A `playerRef` is a member's id"),
  id: Handle.min(1).optional().describe('The same one is applied once, within ten minutes at least'),
});
export type SendRequest = z.infer<typeof SendRequest>;

/** What the rules gave to `w.report`. */
export interface Report {
  /** The same each time that it is delivered, and never that of other content. */
  readonly id: string;
  /** The room's id. */
  readonly room: string;
  readonly game: string;
  readonly key?: string;
  readonly tick: number;
  readonly name: string;
  /** A `playerRef` is a member's id. */
  readonly values: Readonly<Record<string, Value>>;
  /** Of the player whom it is about, if they are signed in. */
  readonly identity?: string;
}
