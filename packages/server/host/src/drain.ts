import { ApiError } from '#core/api';
import type { ThreadedMatch } from '#server/runtime';
import type { HostContext } from './context.js';
import * as limits from './limits.js';
import { HostUnreachableError, restoreNeeds, sleep, within, type HostService } from '#server/cluster';
import type { HostedRoom } from './room.js';
import { restart } from './supervisor.js';

/** Whether a refusal holds for the whole host. Any other may concern one room alone. */
const isAboutTheHost = (error: unknown): boolean =>
  error instanceof HostUnreachableError || (error instanceof ApiError && error.code === 'no_capacity');

/** Empties a host: it moves each room to another host, or saves it for a host that is yet to start. */
export class Drain {
  started = false;
  /** Matches that are still telling their clients to rejoin. */
  private readonly goodbyes: Promise<void>[] = [];
  private readonly reported = new WeakSet<HostedRoom>();
  private stopped = false;
  private movesEndMs = Infinity;

  constructor(private readonly host: HostContext) {}

  start(): void {
    if (this.started) return;
    this.started = true;
    this.host.log.info({ rooms: this.host.rooms.openRooms.length }, 'Taking no new rooms');
    void this.moveAll();
  }

  /** Gives the moves most of the time that is left, and then saves the rest. Resolves to how many it could not. */
  async finish(deadlineMs: number): Promise<number> {
    const { clock, pool, rooms, drainTimeoutMs } = this.host;
    this.movesEndMs = deadlineMs - Math.min(limits.DRAIN_SAVING_MS, drainTimeoutMs / 2);
    while (this.movingMs > 0 && !(rooms.isIdle && this.unstored().length === 0)) {
      // With nobody to take the rooms, the sooner this process has gone, the sooner its successor resumes them.
      if ((await pool.refresh()) && !this.hasPeer()) break;
      await sleep(clock, Math.min(this.movingMs, limits.DRAIN_POLL_MS));
    }
    await within(clock, Math.max(deadlineMs - clock.nowMs(), limits.MIN_SAVING_MS), this.saveAll());
    const unsaved = this.unstored();
    for (const { log, record } of unsaved) {
      log.error(`Stopping before ${record.end ? "the room's result" : 'the room'} could be saved`);
    }
    return unsaved.length;
  }

  /** The time that is left for moves. */
  private get movingMs(): number {
    return this.movesEndMs - this.host.clock.nowMs();
  }

  private hasPeer(): boolean {
    return this.host.pool.openHosts().some(({ id }) => id !== this.host.id);
  }

  private unstored(): HostedRoom[] {
    return this.host.rooms.all.filter(({ writer }) => !writer.hasStoredEnd);
  }

  /** A room that no host will take plays on here, and is offered again. */
  private async moveAll(): Promise<void> {
    const { cores } = this.host.manager.load();
    const lanes = Math.min(Math.ceil(cores / limits.CORES_PER_MOVE), limits.MAX_MOVES_AT_ONCE);
    while (!this.stopped && !this.host.rooms.isIdle) {
      const rooms = this.host.rooms.openRooms;
      while (!this.stopped && rooms.length > 0)
        await this.moveBatch(rooms.splice(0, lanes * limits.MOVES_PER_BATCH), lanes);
      if (!this.host.rooms.isIdle) await sleep(this.host.clock, limits.DRAIN_RETRY_MS);
    }
  }

  /** All the threads are started first, while the matches still play. */
  private async moveBatch(rooms: HostedRoom[], lanes: number): Promise<void> {
    const prepare = (room: HostedRoom) => this.prepare(room).catch((error: Error) => this.report(room, error));
    const peers = await Promise.all(
      rooms.map((room) => within(this.host.clock, limits.BATCH_TIMEOUT_MS, prepare(room))),
    );
    const failed = new Set<HostService>();
    const queue = rooms.entries();
    const lane = async () => {
      for (const [index, room] of queue) {
        const peer = peers[index];
        // A handover that fails has paused its match for nothing.
        if (!peer || failed.has(peer) || !this.host.pool.takesRooms(peer) || this.stopped) continue;
        try {
          await room.exclusively(() => this.handOver(room, peer));
        } catch (error) {
          if (isAboutTheHost(error)) failed.add(peer);
          this.report(room, error as Error);
        }
        await sleep(this.host.clock, limits.REJOINING_MS);
      }
    };
    const hurried = this.host.rooms.openRooms.length * limits.UNHURRIED_MOVE_MS > this.movingMs;
    await Promise.all(Array.from({ length: hurried ? rooms.length : lanes }, lane));
  }

  /** Stops every match and stores it, to be restored by whichever host its players find next. */
  private async saveAll(): Promise<void> {
    this.stopped = true;
    const save = () => Promise.all(this.host.rooms.openRooms.map((room) => this.save(room)));
    // The second round is for rooms that were starting during the first.
    await Promise.all([save(), this.host.rooms.settled().then(save)]);
    await Promise.all([...this.unstored().map((room) => this.writeAtLast(room)), ...this.goodbyes]);
  }

  private save(room: HostedRoom): Promise<unknown> {
    return room.exclusively(async () => {
      const match = await room.suspend();
      if (!room.isPaused) return match?.redirect();
      room.change({ restoresInARow: 0 });
      if (await this.writeAtLast(room)) room.log.info('Room saved');
      this.redirectPlayers(room, match);
    });
  }

  /** Keeps trying until the shutdown gives the room up. */
  private async writeAtLast(room: HostedRoom): Promise<boolean> {
    while ((await room.writer.write()) === 'failed' && !room.gone) {
      await sleep(this.host.clock, limits.DRAIN_POLL_MS);
    }
    return room.writer.state === 'written';
  }

  /** Resolves to the host that has readied a thread for the room. */
  private async prepare({ record, writer, isRunning }: HostedRoom): Promise<HostService | undefined> {
    // A move goes through the directory.
    if (!isRunning || writer.state !== 'written') return undefined;
    return this.host.pool.place({ ...restoreNeeds(record), except: [this.host.id] }, async (service) => {
      await service.prepare({ roomId: record.id });
      return service;
    });
  }

  private report(room: HostedRoom, error: Error): void {
    if (this.reported.has(room) || !this.hasPeer()) return;
    room.log.warn(`The room stays here for now. ${error.message}`);
    this.reported.add(room);
  }

  private async handOver(room: HostedRoom, peer: HostService): Promise<void> {
    const pausedAtMs = this.host.clock.nowMs();
    const match = await room.suspend();
    if (!match) return;
    const { id, epoch } = room.record;
    try {
      if ((await room.writer.write()) === 'failed') throw new Error('Its checkpoint could not be stored.');
      await peer.adopt({ roomId: id, epoch });
    } catch (error) {
      if (await this.takeBack(room)) {
        match.redirect();
        await restart(room);
        throw error;
      }
    }
    this.redirectPlayers(room, match);
    room.log.info({ pausedMs: Math.round(this.host.clock.nowMs() - pausedAtMs) }, 'Room moved');
  }

  /**
   * Raises the epoch to fence a late `adopt`. If that is refused, the peer owns the room. With no answer the match goes on
   * at its old epoch, so that it can overwrite nothing that the peer may have stored.
   */
  private async takeBack(room: HostedRoom): Promise<boolean> {
    const epoch = room.record.epoch + 1;
    const claimed = await this.host.directory.claimRoom({ ...room.record, epoch }).catch(() => undefined);
    if (claimed) room.change({ epoch });
    return claimed !== false;
  }

  private redirectPlayers(room: HostedRoom, match: ThreadedMatch | undefined): void {
    room.releaseOwnership();
    match?.redirect();
    if (match) this.goodbyes.push(match.closed);
  }
}
