// Apart from support.ts, since the stress trials run without Vitest.
import { NO_MEMBERS } from '#core/seats';
import type { RoomRecord } from '#server/cluster';

export const SETTINGS = {
  game: 'tally',
  name: '',
  private: false,
  holdStart: false,
  allowSpectators: true,
  options: {},
};

export const room = (id: string, changes: Partial<RoomRecord> = {}) =>
  ({
    ...NO_MEMBERS,
    version: 2,
    revision: 0,
    id,
    code: `CODE${id}`,
    epoch: 1,
    host: 'b',
    createdAtMs: 1000,
    state: 'playing',
    settings: SETTINGS,
    ...{ seed: 1, build: 'build', schemaHash: 1, needsSameBuild: false, udpPort: 1, restoresInARow: 0 },
    ...{ minPlayers: 1, maxPlayers: 2, teams: 0, creatorKeyHash: 'hash' },
    ...changes,
  }) as RoomRecord;

export const ended = (record: RoomRecord, end: Partial<RoomRecord['end']> = {}): RoomRecord => ({
  ...record,
  state: 'ended',
  end: { reason: 'finished', atMs: Date.now(), tick: 1, replayBytes: 0, announce: false, ...end },
});

export const keepAll = { maxAgeMs: 1e9, maxRooms: 1000, maxReplayBytes: 1e9, maxOverdueResults: 1000 };
