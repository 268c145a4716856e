import { Readable } from 'node:stream';
import { ApiError } from '#core/api';
import { memberWith, isPlayer } from '#core/seats';
import { hashSecret, sleep, type RoomRecord } from '#server/cluster';
import { REPLAY_POLL_MS, REPLAY_READ_BYTES, REPLAY_STORED_WITHIN_MS } from './limits.js';
import type { RoomAccess } from './locator.js';
import type { LobbyManager } from './manager.js';

const noReplay = (): ApiError => new ApiError('replay_not_found', 'No replay of this match is kept.');

function hasPlayed(record: RoomRecord, token: string): boolean {
  const tokenHash = hashSecret(token);
  const member = memberWith(record, tokenHash);
  return member ? isPlayer(member) && member.entered : record.departed.some((former) => former.tokenHash === tokenHash);
}

/** The replay of an ended room. A running match's would give away its seed. */
export async function openReplay(lobby: LobbyManager, id: string, access: RoomAccess | 'operator'): Promise<Readable> {
  const { clock, directory, games, locator } = lobby;
  const record = await locator.ended(id, access);
  if (access !== 'operator') {
    const audience = record.settings.replays ?? games.get(record.settings.game)?.layout.replays ?? 'public';
    if (audience === 'none') throw noReplay();
    if (audience === 'players' && !(access.secret && hasPlayed(record, access.secret))) {
      throw new ApiError('forbidden', 'This replay is only for those who played the match.');
    }
  }

  const { replayBytes, atMs } = record.end!;
  const storedByMs = Math.min(atMs, clock.wallMs()) + REPLAY_STORED_WITHIN_MS;
  if (replayBytes === 0) throw noReplay();
  while ((await directory.store.readReplay(id, replayBytes - 1, 1)).length === 0) {
    if (clock.wallMs() > storedByMs) throw noReplay();
    await sleep(clock, REPLAY_POLL_MS);
  }

  async function* pieces() {
    for (let offset = 0; offset < replayBytes; offset += REPLAY_READ_BYTES) {
      const wanted = Math.min(REPLAY_READ_BYTES, replayBytes - offset);
      const piece = await directory.store.readReplay(id, offset, wanted);
      if (piece.length < wanted) throw new Error('The replay expired while it was being read');
      yield piece;
    }
  }
  return Readable.from(pieces(), { objectMode: false });
}
