import { decodeCheckpoint } from '#core/record';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, otherVersion } from '#server/cluster';
import { MatchStartError, type Reservation } from '#server/runtime';
import type { BuildChooser } from './builds.js';
import type { HostContext } from './context.js';
import type { RestoreCause } from './metrics.js';
import type { Readied } from './reservations.js';
import type { ResumePoint } from './resume-point.js';
import { talksToBackEnd, type HostedRoom } from './room.js';
import type { RoomTable } from './room-table.js';
import { changesSchema, type SchemaChanges } from './schema-change.js';

/** Runs the stored match of a room that this host owns, under a build and a schema that may differ from the stored ones. */
export class Resumer {
  constructor(
    private readonly host: HostContext,
    private readonly rooms: RoomTable,
    private readonly builds: BuildChooser,
    private readonly schemaChanges: SchemaChanges,
  ) {}

  /** Goes on from the room's resume point. */
  async resume(room: HostedRoom, game: BuiltGame, cause: RestoreCause, readied?: Readied): Promise<void> {
    const point = await this.pointFor(room, game);
    const reservation = readied?.build === game.build ? readied.reservation : undefined;
    if (changesSchema(room.record, game)) await this.launchInNewSchema(room, game, point, reservation);
    else await this.launch(room, game, point, reservation);
    this.rooms.add(room);
    this.host.metrics.restored(cause);
    room.log.info({ cause, epoch: room.record.epoch, build: room.record.build }, 'Room restored');
  }

  /** A match that cannot move stays with the build that it has, and its checkpoint stays as it is. */
  private async launchInNewSchema(
    room: HostedRoom,
    game: BuiltGame,
    stored?: ResumePoint,
    readied?: Reservation,
  ): Promise<void> {
    const { record, beforeSchemaChange: before } = room;
    const point = stored && (await this.schemaChanges.withSchema(record, stored));
    try {
      await this.launch(room, game, point, readied);
      room.beforeSchemaChange = point;
    } catch (error) {
      if (!(error instanceof MatchStartError)) throw error;
      if (record.failedBuild === record.build) return this.undoSchemaChange(room, game, point, before, error);
      room.noteFailedBuild(game.build, error.message, record.build);
      const own = await this.builds.find(record, record.build);
      if (!own) throw otherVersion();
      await this.launch(room, own, point);
    }
  }

  /** The new rules crashed, and what they left does not fit the old schema. Ticks that a back end was told of must stay. */
  private async undoSchemaChange(
    room: HostedRoom,
    old: BuiltGame,
    point: ResumePoint | undefined,
    before: ResumePoint | undefined,
    refusal: Error,
  ): Promise<void> {
    const failed = this.builds.current(room.record.settings.game);
    const hasRun =
      !point || !before || decodeCheckpoint(point.checkpoint).tick > decodeCheckpoint(before.checkpoint).tick;
    if (before?.build === old.build && !(hasRun && talksToBackEnd(failed))) return this.launch(room, old, before);
    room.log.error(
      { error: refusal.message },
      'The match cannot go back to its old schema, and waits for a build that works',
    );
    throw otherVersion();
  }

  /** Frames run only under the build that made them, so that one first turns them into a checkpoint. */
  private async pointFor(room: HostedRoom, game: BuiltGame): Promise<ResumePoint | undefined> {
    const point = room.resumePoint;
    if (!point?.increments.length || point.build === game.build) return point;
    const earlier = await this.builds.find(room.record, point.build);
    if (earlier) {
      await this.launch(room, earlier, point);
      const match = await room.suspend();
      if (!match) throw new NotOwnerError();
      match.kill();
      return room.resumePoint;
    }
    if (talksToBackEnd(game)) {
      room.log.warn(`The match's last ticks need build ${point.build}, which this host lacks`);
      throw otherVersion();
    }
    this.noteSkippedFrames(room, `they need build ${point.build}, which this host lacks`);
    return { ...point, increments: [] };
  }

  private async launch(room: HostedRoom, game: BuiltGame, point?: ResumePoint, readied?: Reservation): Promise<void> {
    await room.launch(game, readied ?? (await this.host.manager.reserve({ id: room.record.id, game })), point);
  }

  noteSkippedFrames({ log }: HostedRoom, why: string): void {
    this.host.metrics.framesSkipped();
    log.warn(`The match goes on without its last stored frames: ${why}`);
  }
}
