// What one real room of `raid` puts in Redis. The stand-in hosts repeat it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { connect, playWithBot } from 'roomkeep/client';
import type { Bot } from 'roomkeep/client';
import { CHECKPOINT_INTERVAL_MS } from '#core/room';
import type { Schema } from '#core/sim';
import { loadBot } from '#server/builds';
import type { HostLease, RoomRecord } from '#server/cluster';
import { startRedis, startServer } from '../processes.js';
import { folderOf } from '../setting.js';

export const GAME = 'raid';
export const PLAYERS = 4;
/** Until the first waves are on screen. */
const WARM_UP_MS = 12_000;

export interface RoomSample {
  readonly record: RoomRecord;
  readonly lease: HostLease;
  readonly checkpointBytes: number;
  /** With each checkpoint. */
  readonly replayBytes: number;
  /** Of one increment in a host's log. */
  readonly incrementBytes: number;
}

export async function sampleRoom(): Promise<RoomSample> {
  const redis = await startRedis();
  const server = await startServer({ contender: 'roomkeep', flags: { redis: redis.url } }, [GAME]);
  const client = new Redis(redis.url);
  try {
    const lobby = connect(server.url);
    const { room } = await lobby.create({ game: GAME });
    const { bot } = (await loadBot<Bot>(folderOf(GAME)))!;
    const join = (_: unknown, index: number) => lobby.join<Schema>(room.id, { name: `Player ${index}` });
    const players = await Promise.all(Array.from({ length: PLAYERS }, join));
    players.forEach((player, seed) => playWithBot(player, bot, seed));
    await sleep(WARM_UP_MS);
    const replayBefore = await client.strlen(`roomkeep:replay:${room.id}`);
    await sleep(CHECKPOINT_INTERVAL_MS);

    const log = await client.lrangeBuffer(`roomkeep:log:${room.host}`, 0, -1);
    const sample = {
      record: JSON.parse((await client.hget(`roomkeep:room:${room.id}`, 'record'))!),
      lease: JSON.parse((await client.hget('roomkeep:hosts', room.host))!).lease,
      checkpointBytes: await client.hstrlen(`roomkeep:room:${room.id}`, 'checkpoint'),
      replayBytes: (await client.strlen(`roomkeep:replay:${room.id}`)) - replayBefore,
      incrementBytes: Math.round(Buffer.concat(log).length / log.length),
    };
    await Promise.all(players.map((player) => player.leave()));
    return sample;
  } finally {
    client.disconnect();
    await Promise.all([server.stop(), redis.stop()]);
  }
}
