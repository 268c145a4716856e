// What the API answers with.
import { z } from 'zod';
import type { Value } from '#core/sim';

export const END_REASONS = ['finished', 'empty', 'crashed', 'hung', 'closed', 'lost'] as const;
export type EndReason = (typeof END_REASONS)[number];

export const Options = z.record(z.string(), z.union([z.number(), z.string()]));

export const LockstepChoices = z.strictObject({
  delayMs: z.int().optional(),
  packetBytes: z.int().optional(),
  packetsPerSecond: z.int().optional(),
});
export type LockstepChoices = z.infer<typeof LockstepChoices>;

export const RoomMember = z.object({
  id: z.int().describe('Never reused within a room'),
  player: z.int().describe('0 for a spectator'),
  name: z.string(),
  creator: z.boolean(),
  connected: z.boolean(),
  team: z.int().describe('From 1; 0 for a spectator, and in a room without teams'),
  ready: z.boolean(),
  bot: z.boolean(),
  identity: z.string().optional().describe('Where players sign in: shown to its owner and to the back end'),
});
export type RoomMember = z.infer<typeof RoomMember>;

export const Departure = RoomMember.pick({ player: true, name: true, team: true, identity: true }).extend({
  reason: z.enum(['left', 'timed-out', 'kicked']),
  row: z.record(z.string(), z.unknown()).optional().describe('Their row of the result, as they left it'),
});

const Result = z.object({
  match: z.record(z.string(), z.any() as z.ZodType<Value>),
  players: z.array(z.looseObject({ player: z.int(), name: z.string() })),
});

const Time = z.number().describe('Milliseconds since 1970');

export const Room = z.object({
  id: z.string(),
  game: z.string(),
  build: z.string().describe('The hash of the rules that it runs'),
  name: z.string(),
  state: z.enum(['waiting', 'playing', 'ended']),
  players: z.int().describe('Seats taken, reserved ones included'),
  minPlayers: z.int(),
  maxPlayers: z.int(),
  teams: z.int().describe('How many it has; 0 for none'),
  members: z.array(RoomMember).describe('Players and spectators'),
  joinable: z.boolean().describe('False while the rules take no new players'),
  key: z.string().optional().describe('What a quick join finds it by'),
  private: z.boolean(),
  hasPassword: z.boolean(),
  holdStart: z.boolean().describe('The match waits for its creator to start it'),
  spectators: z.boolean().describe('Whether spectators are allowed'),
  replay: z.enum(['public', 'players', 'none']).describe("Who may have its replay. `players` needs a player's token"),
  queue: z.object({ name: z.string(), rated: z.boolean() }).optional().describe('The queue that made it'),
  options: Options,
  lockstep: LockstepChoices.optional(),
  host: z.string().describe('The id of the host that runs it'),
  udpPort: z.int(),
  createdAt: Time,
  endedAt: Time.optional(),
  endReason: z.enum(END_REASONS).optional(),
  result: Result.optional(),
  ratings: z
    .array(z.object({ player: z.int(), name: z.string(), before: z.int(), after: z.int() }))
    .optional()
    .describe('After the end of a rated match: the changes, for those who quit too'),
  departed: z.array(Departure).optional().describe('After the end: players who went while the match ran'),
});
export type Room = z.infer<typeof Room>;

export const RoomPage = z.object({ rooms: z.array(Room), next: z.string().nullable() });
export type RoomPage = z.infer<typeof RoomPage>;

/** An event of the live list: the page's ids in order, and those of its rooms that the watcher lacks. */
export interface RoomPageChange {
  ids: string[];
  changed: Room[];
  next: string | null;
}

export const CreatedRoom = z.object({
  room: Room,
  code: z.string().describe('The invitation code'),
  creatorKey: z.string().describe('Joins as the creator, starts the match and removes players'),
});
export type CreatedRoom = z.infer<typeof CreatedRoom>;

export const Seat = z.object({
  room: Room,
  player: z.int().describe('0 for a spectator'),
  memberId: z.int(),
  creator: z.boolean(),
  code: z.string().describe("The room's invitation code"),
  token: z.string().describe('Proves this seat when rejoining'),
  udp: z
    .object({ host: z.string(), port: z.int() })
    .nullable()
    .describe('Null where the host has no public address: the relay is then the only way in'),
  ticket: z.string().describe('Opaque: opens one connection, once'),
});
export type Seat = z.infer<typeof Seat>;

export const PartySeats = Seat.extend({
  party: z.array(Seat).optional().describe('The seats of the rest of the party, in the order asked for'),
});
export type PartySeats = z.infer<typeof PartySeats>;

export const TRANSPORTS = ['udp', 'webrtc', 'ws'] as const;
export type Transport = (typeof TRANSPORTS)[number];

export const SessionDescription = z.object({ sdp: z.string().describe('A WebRTC offer, or its answer') });

export const RoomStats = z.looseObject({
  tick: z.number(),
  ticks: z.number().describe('Ticks run on this host'),
  tickSeconds: z.number().describe('Time spent in them'),
  entities: z.number(),
  players: z.number(),
  sentBytes: z.number(),
  receivedBytes: z.number(),
  transports: z.record(z.string(), z.enum(TRANSPORTS)).optional().describe('Of those who are connected, by member id'),
  fallbacks: z.number().optional().describe('Times that a client went back to WebSocket, on this host'),
});
export type RoomStats = z.infer<typeof RoomStats>;

/** Where a game hides state, these three would tell of what is hidden, and are for operators alone. */
export const PublicRoomStats = RoomStats.partial({ entities: true, sentBytes: true, receivedBytes: true });
export type PublicRoomStats = z.infer<typeof PublicRoomStats>;
