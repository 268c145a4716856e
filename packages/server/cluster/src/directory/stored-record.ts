// A room's record as it is read from a store or a file.
import { z } from 'zod';
import { Departure, END_REASONS, Room } from '#core/api';
import { StoredStanding } from './ratings.js';
import type { RoomRecord } from './records.js';
import { DirectoryError } from './store.js';
import { upgradeRecord } from './upgrade.js';

const Count = z.int32().min(0);
/** Lists sort by its digits. */
const WallTime = z.number().min(0).lt(1e14);
const Person = z.looseObject({ identity: z.string().optional(), guest: z.string().optional() });
const Seated = Person.extend({
  id: Count,
  player: Count,
  name: z.string(),
  team: Count,
  standing: StoredStanding.loose().optional(),
});
const Member = Seated.extend({
  ready: z.boolean(),
  bot: z.boolean(),
  hasKey: z.boolean(),
  creator: z.boolean(),
  entered: z.boolean(),
  tokens: z.array(z.looseObject({ hash: z.string(), used: z.boolean() })),
});
const FormerMember = Seated.extend({ reason: Departure.shape.reason, row: Departure.shape.row });
const Gate = z.union([
  z.object({ waitsFor: z.literal('creator') }),
  z.object({ waitsFor: z.enum(['group', 'countdown']), sinceMs: z.number() }),
  z.object({ waitsFor: z.literal('everyone'), sinceMs: z.number(), people: Count }),
]);
const ResultRow = z.looseObject({ player: Count, name: z.string().optional() });
const End = z.looseObject({
  reason: z.enum(END_REASONS),
  atMs: WallTime,
  result: z.looseObject({ match: z.looseObject({}), players: z.array(ResultRow) }).optional(),
  reports: z.array(Person).optional(),
});

/** All that a lobby or a host computes with is checked: a record that they cannot read would upset every room's lists. */
export const StoredRecord = z.looseObject({
  id: z.string(),
  code: z.string(),
  build: z.string(),
  host: z.string(),
  formerBuilds: z.array(z.string()).optional(),
  epoch: Count,
  revision: z.int().min(0),
  udpPort: Count,
  restoresInARow: Count,
  lastMemberId: Count,
  minPlayers: Count,
  maxPlayers: Count,
  teams: Count,
  schemaHash: z.int(),
  needsSameBuild: z.boolean(),
  createdAtMs: WallTime,
  hostedSinceMs: z.number(),
  asleepUntilMs: z.number().optional(),
  creatorKeyHash: z.string(),
  joinable: z.boolean(),
  state: Room.shape.state,
  bots: z.looseObject({ fillTo: Count, takeOver: z.boolean() }).optional(),
  gate: Gate.optional(),
  creator: Person.optional(),
  settings: z.looseObject({
    ...Room.pick({ game: true, name: true, private: true, holdStart: true, options: true, key: true }).shape,
    ...Room.pick({ queue: true, lockstep: true }).shape,
    allowSpectators: z.boolean(),
    replays: Room.shape.replay.optional(),
  }),
  members: z.array(Member),
  invitations: z.array(z.looseObject({ id: Count, team: Count, creator: z.boolean() })),
  kicked: z.array(FormerMember),
  departed: z.array(FormerMember),
  leavers: z.array(z.looseObject({ id: Count, identity: z.string() })).optional(),
  end: End.optional(),
});

export class UnreadableRecordError extends DirectoryError {
  constructor(id: string) {
    super(`The record of room ${id} cannot be read: it is damaged, or a newer Roomkeep wrote it`);
  }
}

/** Takes the record that is stored under this id, as it was parsed. Its error quotes none of it, since it has secrets. */
export function readRecord(id: string, stored: unknown): RoomRecord {
  try {
    const record = upgradeRecord(stored);
    if (record.id === id && StoredRecord.safeParse(record).success) return record;
  } catch {
    // It cannot even be upgraded.
  }
  throw new UnreadableRecordError(id);
}
