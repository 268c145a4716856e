import { ApiError } from '#core/api';
import { HELD_ROOM_MS, NO_MEMBERS, OPERATOR, seatingOf } from '#core/seats';
import { newSeed } from '#core/sim';
import type { BuiltGame } from '#server/builds';
import { meetsNeeds, NotOwnerError, otherVersion, restoreNeeds, type NewRoom, type RoomRecord } from '#server/cluster';
import { replayHeader } from '#core/record';
import { NoCapacityError, type Reservation } from '#server/runtime';
import type { HostContext } from './context.js';
import { MAX_RESTORES_IN_A_ROW } from './limits.js';
import type { RestoreCause } from './metrics.js';
import { ReplayTail } from './replay.js';
import { unpackResumePoint, type ResumePoint } from './resume-point.js';
import { HostedRoom, type Ending, type RoomEvents } from './room.js';
import type { RoomTable } from './room-table.js';

const RESTORE_LOOP: Ending = {
  reason: 'crashed',
  error: `The match was restored ${MAX_RESTORES_IN_A_ROW} times in a row, and did not keep running`,
};

/** Makes rooms this host's own and starts their matches. The caller holds the room's id exclusively. */
export class Starter {
  constructor(
    private readonly host: HostContext,
    private readonly rooms: RoomTable,
    private readonly events: RoomEvents,
  ) {}

  async create(request: NewRoom): Promise<HostedRoom> {
    const game = this.game(request.settings.game);
    const { shortage } = this.host.manager.load();
    if (shortage) throw new NoCapacityError(shortage);

    const record = newRecord(request, game, this.host);
    const taken = new ApiError('unavailable', 'The room could not be registered. Try again.');
    if (!(await this.host.directory.claimRoom(record))) throw taken;
    const room = new HostedRoom(this.host, this.events, record, newReplay(record, game));
    await room.launch(game, await this.host.manager.reserve({ id: record.id, game }));
    this.rooms.add(room);
    if ((await room.writer.writePromptly()) === 'superseded') throw taken;
    room.log.info({ game: game.id, udpPort: room.record.udpPort }, 'Room created');
    return room;
  }

  /** Takes a room from its owner and goes on from its checkpoint. A drain brings the thread that it had readied. */
  async takeOver(
    stored: RoomRecord,
    cause: Exclude<RestoreCause, 'interrupted'>,
    reservation?: Reservation,
  ): Promise<void> {
    const game = this.game(stored.settings.game);
    if (!this.canRun(stored, game)) throw otherVersion();
    const counted = cause === 'failover' ? 1 : 0;
    if (stored.restoresInARow + counted > MAX_RESTORES_IN_A_ROW) return this.endOrphan(stored, RESTORE_LOOP);

    const room = await this.claim({ ...stored, restoresInARow: stored.restoresInARow + counted }, game);
    if (!room.checkpoint && stored.state !== 'waiting') return this.endWithoutMatch(room, { reason: 'lost' });
    try {
      await this.resume(room, game, cause, reservation);
    } catch (error) {
      // A capacity failure does not count towards the crash-loop limit.
      if (error instanceof NoCapacityError) room.change({ restoresInARow: stored.restoresInARow });
      await room.writer.writePromptly();
      room.releaseOwnership();
      throw error;
    }
  }

  /** Starts a room of this host's again from its last save, which needs no directory. */
  async restart(room: HostedRoom): Promise<void> {
    if (room.record.restoresInARow >= MAX_RESTORES_IN_A_ROW) return room.abort(RESTORE_LOOP);
    room.change({ restoresInARow: room.record.restoresInARow + 1 });
    try {
      await this.resume(room, this.game(room.record.settings.game), 'interrupted');
    } catch (error) {
      room.log.error(`Cannot restart the match here; a rejoin may restore it. ${(error as Error).message}`);
      await room.writer.writePromptly();
      room.releaseOwnership();
    }
  }

  /** Goes on with the build that this host now has of the room's game, or closes a match that cannot run on it. */
  async upgrade(room: HostedRoom): Promise<void> {
    const game = this.game(room.record.settings.game);
    if (!room.isRunning || room.record.build === game.build) return;
    if (!this.canRun(room.record, game)) {
      room.apply({ type: 'close', by: OPERATOR });
      return room.over;
    }
    const match = await room.suspend();
    if (!match) return;
    room.change({ restoresInARow: 0 });
    match.redirect();
    await this.restart(room);
  }

  /** Stores a room that nobody needs for now, and gives it up. The next command wakes it, on any host. */
  async putToSleep(room: HostedRoom): Promise<void> {
    // Only the directory could wake it.
    if (!room.isRunning || room.writer.state !== 'written') return;
    const match = await room.suspend();
    if (!match) return;
    match.redirect();
    room.change({ asleepUntilMs: this.host.clock.wallMs() + HELD_ROOM_MS, restoresInARow: 0 });
    if ((await room.writer.write()) === 'failed') return this.restart(room);
    room.releaseOwnership();
    room.log.info('Room asleep');
  }

  /** Ends a room that no host runs. */
  async endOrphan(stored: RoomRecord, ending: Ending): Promise<void> {
    await this.endWithoutMatch(await this.claim(stored), ending);
  }

  game(id: string): BuiltGame {
    const game = this.host.games.get(id);
    if (!game) throw new ApiError('no_capacity', 'No server can take this game now.');
    return game;
  }

  private canRun(record: RoomRecord, game: BuiltGame): boolean {
    return meetsNeeds({ id: this.host.id, games: [offerOf(game)] }, restoreNeeds(record));
  }

  private async endWithoutMatch(room: HostedRoom, ending: Ending): Promise<void> {
    room.abort(ending);
    await room.writer.writePromptly();
  }

  /** The claim comes first: after it, the old owner can write no newer checkpoint. */
  private async claim(stored: RoomRecord, game?: BuiltGame): Promise<HostedRoom> {
    const record = { ...stored, epoch: stored.epoch + 1, host: this.host.id };
    if (!(await this.host.directory.claimRoom(record))) throw new NotOwnerError();
    const point = await this.resumePoint(record.id);
    const startsAfresh = !point && game && record.state === 'waiting';
    const replay = startsAfresh
      ? newReplay(record, game)
      : point?.replayBytes
        ? new ReplayTail(point.replayBytes)
        : undefined;
    const room = new HostedRoom(this.host, this.events, record, replay);
    room.checkpoint = point?.checkpoint;
    return room;
  }

  private async resumePoint(roomId: string): Promise<ResumePoint | undefined> {
    for (const bytes of (await this.host.directory.readMatch(roomId)).checkpoints) {
      const point = unpackResumePoint(bytes);
      if (point) return point;
      this.host.metrics.checkpointDamaged();
      this.host.log.warn({ room: roomId }, 'Passed over a damaged checkpoint');
    }
    return undefined;
  }

  private async resume(room: HostedRoom, game: BuiltGame, cause: RestoreCause, readied?: Reservation): Promise<void> {
    const { id } = room.record;
    await room.launch(game, readied ?? (await this.host.manager.reserve({ id, game })));
    this.rooms.add(room);
    this.host.metrics.restored(cause);
    room.log.info({ cause, epoch: room.record.epoch, build: game.build }, 'Room restored');
  }
}

export const offerOf = ({ id, build, layout }: BuiltGame): { id: string; build: string; schemaHash: number } => ({
  id,
  build,
  schemaHash: layout.hash,
});

function newRecord(request: NewRoom, { build, layout }: BuiltGame, host: HostContext): RoomRecord {
  return {
    version: 2,
    ...NO_MEMBERS,
    ...seatingOf(layout, request.settings.options),
    ...request,
    createdAtMs: host.clock.wallMs(),
    seed: newSeed(host.randomBytes),
    build,
    schemaHash: layout.hash,
    needsSameBuild: !!layout.lockstep,
    host: host.id,
    revision: 0,
    udpPort: 0,
    restoresInARow: 0,
  };
}

function newReplay({ seed, settings, createdAtMs }: RoomRecord, { build, layout }: BuiltGame): ReplayTail {
  const { game, options, name: roomName } = settings;
  const { hash: layoutHash, tickRate } = layout;
  const replay = new ReplayTail(0);
  replay.append(replayHeader({ game, build, layoutHash, tickRate, seed, options, roomName, startedAt: createdAtMs }));
  return replay;
}
