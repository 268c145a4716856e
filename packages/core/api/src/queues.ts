// Waiting for a match, and ratings.
import { z } from 'zod';
import { Guest, PartyCode } from './requests.js';
import { Options, Seat } from './rooms.js';
import { Handle, PlayerName } from './text.js';

export const EntryRequest = z.strictObject({
  game: Handle,
  queue: Handle.optional().describe('Without one, the party quick joins once it is complete'),
  name: PlayerName,
  party: PartyCode.optional(),
  options: Options.optional().describe('For a quick join'),
  guest: Guest,
});
export type EntryRequest = z.infer<typeof EntryRequest>;

export const EntryStatus = z.object({
  entry: z.string().describe("The bearer token of this entry's requests, and then of its seat"),
  waitedMs: z.number(),
  party: z.object({ size: z.int(), present: z.int() }).optional(),
  seat: Seat.optional().describe('If its room is closed before the start, wait on: the entry has kept its place'),
});
export type EntryStatus = z.infer<typeof EntryStatus>;

export const Leaderboard = z.object({
  players: z.array(z.object({ name: z.string(), rating: z.int(), matches: z.int() })),
  next: z.string().nullable(),
});
export type Leaderboard = z.infer<typeof Leaderboard>;
