// What the API accepts. Bodies are strict, so that a misspelt `private` cannot make a room public.
import { z } from 'zod';
import {
  DEFAULT_PAGE_SIZE,
  MAX_PAGE_SIZE,
  MAX_PARTY_SIZE,
  MAX_ROOM_NAME_LENGTH,
  MIN_GUEST_LENGTH,
  MIN_PARTY_CODE_LENGTH,
} from './limits.js';
import { LockstepChoices, Options } from './rooms.js';
import { Code, Handle, Password, PlayerName, RoomKey, RoomName } from './text.js';

export const Guest = Handle.min(MIN_GUEST_LENGTH)
  .optional()
  .describe("A guest's lasting id: random, and kept secret. It serves kicks, ratings and queues");

export const CreateRequest = z.strictObject({
  game: Handle,
  name: RoomName.optional(),
  private: z.boolean().optional(),
  password: Password.optional(),
  options: Options.optional(),
  holdStart: z.boolean().optional().describe('Wait until the creator starts the match'),
  spectators: z.boolean().optional().describe('Default: allowed, unless the game hides anything from a player'),
  lockstep: LockstepChoices.optional(),
  bots: z.int().min(0).max(MAX_PARTY_SIZE).optional().describe('Seated at once, in a game that has bots'),
});
export type CreateRequest = z.infer<typeof CreateRequest>;

export const JoinRequest = z.strictObject({
  name: PlayerName,
  password: Password.optional(),
  code: Code.optional(),
  creatorKey: Handle.optional().describe('Stands in for the code and the password'),
  spectator: z.boolean().optional(),
  guest: Guest,
});
export type JoinRequest = z.infer<typeof JoinRequest>;

export const PartyCode = z.strictObject({
  code: Code.min(MIN_PARTY_CODE_LENGTH).describe(
    'Chosen by the party, at random. Case, spaces and dashes do not count',
  ),
  size: z.int().min(1).max(MAX_PARTY_SIZE),
});
export type PartyCode = z.infer<typeof PartyCode>;

const Companion = z.strictObject({
  name: PlayerName,
  auth: z.string().optional().describe('Their own bearer token, where the server authenticates players'),
});

export const QuickJoinRequest = z.strictObject({
  game: Handle,
  name: PlayerName,
  options: Options.optional().describe('The room has these values, and the defaults of the rest'),
  key: RoomKey.optional().describe("Join the game's one room with this key. `options` count only if it must be made"),
  guest: Guest,
  party: z
    .union([z.array(Companion).max(MAX_PARTY_SIZE - 1), PartyCode])
    .optional()
    .describe('Those who are seated with the caller, or the code that each of them sends. All are seated, or none'),
});
export type QuickJoinRequest = z.infer<typeof QuickJoinRequest>;

export const AgainRequest = z.strictObject({ auth: z.string().optional().describe('The sign-in, where there is one') });

export const TeamRequest = z.strictObject({
  team: z.int(),
  memberId: z.int().optional().describe("Whom to move, for the creator. Default: the token's own member"),
});

export const ReadyRequest = z.strictObject({ ready: z.boolean() });

export const BotRequest = z.strictObject({ team: z.int().optional().describe('Default: the smallest') });

export const KickRequest = z.strictObject({ memberId: z.int() });

/** A form sends a filter that is not set as an empty string. */
const optional = <T extends z.ZodType>(filter: T) =>
  z.preprocess((value) => (value === '' ? undefined : value), filter.optional());

export const PageQuery = z.object({
  game: optional(Handle),
  limit: optional(z.coerce.number().int().min(1).max(MAX_PAGE_SIZE)).transform((limit) => limit ?? DEFAULT_PAGE_SIZE),
  cursor: optional(Handle).describe('The `next` of the page before'),
});
export type PageQuery = z.infer<typeof PageQuery>;
export type PageFilter = Partial<PageQuery>;

export const RoomQuery = PageQuery.extend({
  search: optional(
    z
      .string()
      .trim()
      .max(2 * MAX_ROOM_NAME_LENGTH),
  ).describe("Part of a room's or a member's name"),
  state: optional(z.enum(['waiting', 'playing'])),
  open: optional(z.stringbool()).describe('Only rooms in which a seat can be had'),
});
export type RoomQuery = z.infer<typeof RoomQuery>;
export const AdminRoomQuery = RoomQuery.extend({
  asleep: optional(z.stringbool()).describe('The rooms that sleep, in place of those that run'),
});
export type AdminRoomQuery = z.infer<typeof AdminRoomQuery>;
export type RoomFilter = Partial<RoomQuery>;
