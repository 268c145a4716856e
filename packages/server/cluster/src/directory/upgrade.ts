// Room records as released versions stored them. The next write of a room stores today's form.
import type { FormerMember, Member } from '#core/seats';
import type { RoomRecord } from './records.js';

type Unchanged = Omit<
  RoomRecord,
  'version' | 'teams' | 'members' | 'lastMemberId' | 'invitations' | 'kicked' | 'departed' | 'hostedSinceMs'
>;

interface Version1 extends Unchanged {
  readonly version?: undefined;
  readonly startHeld: boolean;
  readonly expectedPlayers?: number;
  readonly seats: readonly (Pick<Member, 'id' | 'player' | 'name' | 'creator' | 'identity'> & {
    readonly tokenHash: string;
    readonly status: 'reserved' | 'connected' | 'dropped';
  })[];
  readonly lastSeatId: number;
  readonly kicked: readonly Pick<FormerMember, 'tokenHash' | 'identity'>[];
  readonly departed?: readonly Pick<FormerMember, 'player' | 'name' | 'identity' | 'reason'>[];
}

/** Takes a record as it was parsed. Throws for one that a later release wrote. */
export function upgradeRecord(stored: unknown): RoomRecord {
  const record = stored as RoomRecord | Version1;
  if (record.version === 2) return record;
  if (record.version === undefined) return fromVersion1(record);
  throw new Error(`A room's record has version ${(stored as RoomRecord).version}, which a later Roomkeep wrote`);
}

function fromVersion1({ startHeld, seats, lastSeatId, kicked, departed = [], ...rest }: Version1): RoomRecord {
  const { settings, end } = rest;
  const creator = seats.find((seat) => seat.creator);
  const identities: unknown[] = [...seats, ...departed].flatMap(({ identity }) => identity ?? []);
  const withoutIdentity = <Row extends Record<string, unknown>>(row: Row): Row =>
    identities.includes(row.identity) ? { ...row, identity: undefined } : row;
  const unknown = { id: 0, player: 0, name: '', team: 0 };
  const record: RoomRecord = {
    ...rest,
    version: 2,
    // A crashed match's replay has the message that its rules threw.
    settings: { ...settings, replays: settings.passwordHash || end?.error ? 'players' : undefined },
    teams: 0,
    creator: creator && { identity: creator.identity },
    gate: startHeld && settings.holdStart ? { waitsFor: 'creator' } : undefined,
    members: seats.map(({ tokenHash: hash, status, ...seat }) => {
      const used = status !== 'reserved';
      const tokens = [{ hash, used, awaySinceMs: status === 'connected' ? undefined : 0 }];
      return { ...seat, team: 0, ready: false, bot: false, hasKey: seat.creator, entered: used, tokens };
    }),
    lastMemberId: lastSeatId,
    invitations: [],
    kicked: kicked.map((former) => ({ ...unknown, ...former, reason: 'kicked' })),
    departed: departed.map((former) => ({ ...unknown, ...former })),
    hostedSinceMs: 0,
    end: end?.result ? { ...end, result: { ...end.result, players: end.result.players.map(withoutIdentity) } } : end,
  };
  delete (record as { expectedPlayers?: number }).expectedPlayers;
  return record;
}
