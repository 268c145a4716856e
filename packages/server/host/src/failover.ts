// What becomes of a room whose host is gone: a rejoin restores it, and otherwise it is lost, unless it is a world.
import { ApiError } from '#core/api';
import { isWorld, MIN_RETURN_MS, roomEnded } from '#core/seats';
import { HostUnreachableError, LEASE_MS, NotOwnerError, type HostEntry, type RoomRecord } from '#server/cluster';
import type { HostContext } from './context.js';
import { SWEEP_BATCH, WAITING_MATCH_KEPT_MS } from './limits.js';
import type { RoomTable } from './room-table.js';
import type { Starter } from './starter.js';

const notYet = () => new ApiError('unavailable', "The room's server does not answer. Try again in a moment.");

/** The rooms that would come to one of these hosts if the fullest of the others died. */
export function failoverShare(open: readonly HostEntry[], hostId: string | undefined): number {
  const others = open.filter(({ id }) => id !== hostId);
  if (others.length === 0 || others.length === open.length) return 0;
  return Math.ceil(Math.max(...others.map(({ rooms }) => rooms)) / others.length);
}

export class Failover {
  constructor(
    private readonly host: HostContext,
    private readonly rooms: RoomTable,
    private readonly starter: Starter,
  ) {}

  /** The lobby has failed to reach the owner already. The caller holds the room's id exclusively. */
  async restore(roomId: string): Promise<void> {
    const { directory, pool } = this.host;
    const [record, settled] = await Promise.all([directory.room(roomId), directory.isSettled()]);
    if (!settled) throw notYet();
    if (!record) throw new ApiError('room_not_found', 'There is no such room.');
    if (record.end) throw roomEnded();
    if (this.host.clock.wallMs() < (record.retryAtMs ?? 0))
      throw new ApiError('unavailable', 'This world has just failed. Try again in a moment.');
    if (record.asleepUntilMs) return this.starter.takeOver(record, 'wake');

    if (!(await pool.refresh())) throw notYet();
    if (pool.isLive(record.host)) {
      const owner = await this.askOwner(record);
      if (owner === 'runs-it') throw new NotOwnerError();
      if (owner === 'may-run-it') throw notYet();
    }
    await this.starter.takeOver(record, 'failover');
  }

  /**
   * Ends the rooms that nobody asked for while their seats would have been held. Time counts only while this host has
   * been in touch with the directory, since until then nobody could ask.
   */
  async sweep(inTouchForMs: number): Promise<void> {
    const graceMs = Math.max(this.host.rejoinTimeoutMs, MIN_RETURN_MS) + LEASE_MS;
    if (inTouchForMs < graceMs) return;
    const { directory, games, failedBuilds } = this.host;
    // Its players may have been asking all along: for its turn after a crash loop, or for a build that works.
    const mayBeWaiting = ({ restoresInARow, failedBuild, asleepUntilMs, settings }: RoomRecord) =>
      !asleepUntilMs &&
      !settings.persistent &&
      (restoresInARow > 0 || failedBuild !== undefined || failedBuilds?.has(games.get(settings.game)?.build ?? ''));
    const silent = await directory.silentRooms(graceMs, SWEEP_BATCH);
    const abandoned = silent.filter((record) => !mayBeWaiting(record));
    if (abandoned.length < silent.length && inTouchForMs >= graceMs + WAITING_MATCH_KEPT_MS) {
      abandoned.push(
        ...(await directory.silentRooms(graceMs + WAITING_MATCH_KEPT_MS, SWEEP_BATCH)).filter(mayBeWaiting),
      );
    }
    await Promise.all(abandoned.map((record) => this.loseIfAbandoned(record)));
  }

  private async loseIfAbandoned(record: RoomRecord): Promise<void> {
    // An owner that is cut off from Redis alone still runs its matches.
    if ((await this.askOwner(record)) !== 'gone') return;
    try {
      await this.rooms.exclusively(record.id, async () => {
        if (this.rooms.peek(record.id)) return;
        if (isWorld(record)) await this.wakeWorld(record);
        else await this.starter.endOrphan(record, { reason: record.asleepUntilMs ? 'empty' : 'lost' });
      });
    } catch (error) {
      if (!(error instanceof NotOwnerError)) throw error;
    }
  }

  /** It runs until its players have left and their reports are delivered, and then sleeps. */
  private async wakeWorld(record: RoomRecord): Promise<void> {
    try {
      await this.starter.takeOver(record, record.asleepUntilMs ? 'wake' : 'failover');
    } catch (error) {
      if (error instanceof NotOwnerError) return;
      this.host.log.warn({ room: record.id }, `Cannot wake the world here: ${(error as Error).message}`);
      // The world is postponed, or it would stay at the head of every sweep.
      await this.starter.postpone(record);
    }
  }

  private async askOwner({ id, host }: RoomRecord): Promise<'runs-it' | 'may-run-it' | 'gone'> {
    const { pool } = this.host;
    if (host === this.host.id) return this.rooms.peek(id) ? 'runs-it' : 'gone';
    try {
      const owner = await pool.service(host);
      if (await owner?.room({ roomId: id })) return 'runs-it';
    } catch (error) {
      if (error instanceof NotOwnerError) return 'gone';
      if (!(error instanceof HostUnreachableError)) throw error;
      // There is no need to wait out its lease: were it alive after all, the epoch would fence it.
      if (error.refused) return 'gone';
    }
    return (await pool.refresh()) && !pool.isLive(host) ? 'gone' : 'may-run-it';
  }
}
