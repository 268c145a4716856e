// What becomes of a room whose host is gone: a rejoin restores it, and otherwise it is lost, unless it is a world.
import { ApiError, roomNotFound } from '#core/api';
import { isWorld, MIN_RETURN_MS, roomEnded } from '#core/seats';
import {
  HostUnreachableError,
  LEASE_MS,
  NotOwnerError,
  within,
  type HostEntry,
  type RoomRecord,
} from '#server/cluster';
import type { HostContext } from './context.js';
import { LAPSE_POLL_MS, SWEEP_BATCH, WAITING_MATCH_KEPT_MS } from './limits.js';
import { endOrphan, takeOver } from './starter.js';

/** In place of a host's id. */
const NOBODY = 'nobody';

type Owner = 'runs-it' | 'may-run-it' | 'gone';

const notYet = () => new ApiError('unavailable', "The room's server does not answer. Try again in a moment.");

/** The rooms that would come to one of these hosts if the fullest of the others died. */
export function failoverShare(open: readonly HostEntry[], hostId: string | undefined): number {
  const others = open.filter(({ id }) => id !== hostId);
  if (others.length === 0 || others.length === open.length) return 0;
  return Math.ceil(Math.max(...others.map(({ rooms }) => rooms)) / others.length);
}

/** The lobby has failed to reach the owner already. The caller holds the room's id exclusively. */
export async function restore(host: HostContext, roomId: string): Promise<void> {
  const { directory, pool } = host;
  const [record, settled] = await Promise.all([directory.room(roomId), directory.isSettled()]);
  if (!settled) throw notYet();
  if (!record) throw roomNotFound();
  if (record.end) throw roomEnded();
  if (host.clock.wallMs() < (record.retryAtMs ?? 0))
    throw new ApiError('unavailable', 'This world has just failed. Try again in a moment.');
  if (record.asleepUntilMs) return takeOver(host, record, 'wake');

  if (!(await pool.refresh())) throw notYet();
  const owner = pool.isLive(record.host) ? await askOwnerWhileLive(host, record) : 'gone';
  if (owner === 'runs-it') throw new NotOwnerError();
  if (owner === 'may-run-it') throw notYet();
  await takeOver(host, record, 'failover');
}

/**
 * Ends the rooms that nobody asked for while their seats would have been held. Time counts only while this host has
 * been in touch with the directory, since until then nobody could ask.
 */
export async function sweep(host: HostContext, inTouchForMs: number): Promise<void> {
  const graceMs = Math.max(host.rejoinTimeoutMs, MIN_RETURN_MS) + LEASE_MS;
  if (inTouchForMs < graceMs) return;
  const { directory, games, failedBuilds } = host;
  // Its players may have been asking all along: for its turn after a crash loop, or for a build that works.
  const mayBeWaiting = ({ restoresInARow, failedBuild, asleepUntilMs, settings }: RoomRecord) =>
    !asleepUntilMs &&
    !settings.persistent &&
    (restoresInARow > 0 || failedBuild !== undefined || failedBuilds?.has(games.get(settings.game)?.build ?? ''));
  const silent = await directory.silentRooms(graceMs, SWEEP_BATCH);
  const abandoned = silent.filter((record) => !mayBeWaiting(record));
  if (abandoned.length < silent.length && inTouchForMs >= graceMs + WAITING_MATCH_KEPT_MS) {
    abandoned.push(...(await directory.silentRooms(graceMs + WAITING_MATCH_KEPT_MS, SWEEP_BATCH)).filter(mayBeWaiting));
  }
  const kept = silent.filter((record) => !abandoned.some(({ id }) => id === record.id));
  await Promise.all([
    ...abandoned.map((record) => loseIfAbandoned(host, record)),
    ...kept.map((record) => disownIfNotRun(host, record)),
  ]);
}

/** Lobbies list the rooms of every live host, also one that it claimed and never started. */
async function disownIfNotRun(host: HostContext, record: RoomRecord): Promise<void> {
  if (!host.pool.isLive(record.host) || (await askOwner(host, record)) !== 'gone') return;
  await host.directory.claimRoom({ ...record, epoch: record.epoch + 1, host: NOBODY });
}

async function loseIfAbandoned(host: HostContext, record: RoomRecord): Promise<void> {
  // An owner that is cut off from Redis alone still runs its matches.
  if ((await askOwner(host, record)) !== 'gone') return;
  try {
    await host.rooms.exclusively(record.id, async () => {
      if (host.rooms.peek(record.id)) return;
      if (isWorld(record)) await wakeWorld(host, record);
      else await endOrphan(host, record, { reason: record.asleepUntilMs ? 'empty' : 'lost' });
    });
  } catch (error) {
    if (!(error instanceof NotOwnerError)) throw error;
  }
}

/** It runs until its players have left and their reports are delivered, and then sleeps. */
async function wakeWorld(host: HostContext, record: RoomRecord): Promise<void> {
  try {
    await takeOver(host, record, record.asleepUntilMs ? 'wake' : 'failover');
  } catch (error) {
    if (error instanceof NotOwnerError) return;
    host.log.warn({ room: record.id }, `Cannot wake the world here: ${(error as Error).message}`);
    // The world is postponed, or it would stay at the head of every sweep.
    const postponed = { ...record, epoch: record.epoch + 1, host: host.id, asleepUntilMs: host.clock.wallMs() };
    await host.directory.claimRoom(postponed);
  }
}

/** A frozen owner never answers, and its lease lapses before the call's deadline. */
async function askOwnerWhileLive(host: HostContext, record: RoomRecord): Promise<Owner> {
  const answer = askOwner(host, record);
  for (;;) {
    const owner = await within(host.clock, LAPSE_POLL_MS, answer);
    if (owner) return owner;
    if (await host.pool.hasLapsed(record.host)) return 'gone';
  }
}

async function askOwner(host: HostContext, record: RoomRecord): Promise<Owner> {
  const { pool } = host;
  if (record.host === host.id) return host.rooms.peek(record.id) ? 'runs-it' : 'gone';
  try {
    const owner = await pool.service(record.host);
    if (await owner?.room({ roomId: record.id })) return 'runs-it';
  } catch (error) {
    if (error instanceof NotOwnerError) return 'gone';
    if (!(error instanceof HostUnreachableError)) throw error;
    // There is no need to wait out its lease: were it alive after all, the epoch would fence it.
    if (error.refused) return 'gone';
  }
  return (await pool.hasLapsed(record.host)) ? 'gone' : 'may-run-it';
}
