import { ApiError } from '#core/api';
import { RecordError, replayHeader } from '#core/record';
import { HELD_ROOM_MS, isWorld, NO_MEMBERS, OPERATOR, seatingOf } from '#core/seats';
import { carryOptions, newSeed } from '#core/sim';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, otherVersion, within, type NewRoom, type RoomRecord } from '#server/cluster';
import { MatchStartError, NoCapacityError } from '#server/runtime';
import { BuildChooser } from './builds.js';
import type { HostContext } from './context.js';
import { endOfCrashLoop, nextRestoreCount, requireFewSuspects } from './crash-loop.js';
import { FAILED_WORLD_RETRY_MS, LAST_DELIVERIES_MS } from './limits.js';
import type { RestoreCause } from './metrics.js';
import { ReplayTail } from './replay.js';
import type { Readied } from './reservations.js';
import { findResumePoint, type StoredPoint } from './resume-point.js';
import { Resumer } from './resumer.js';
import { HostedRoom, talksToBackEnd, type Ending, type RoomEvents } from './room.js';
import type { RoomTable } from './room-table.js';
import { changesSchema, SchemaChanges } from './schema-change.js';

/** Takes rooms for this host and gives them up, and starts and stops their matches. The caller holds the room's id exclusively. */
export class Starter {
  readonly builds: BuildChooser;
  readonly schemaChanges: SchemaChanges;
  private readonly resumer: Resumer;
  /** The count of restores in a row of each room that is on its way into the table. */
  private readonly arriving = new Map<string, number>();

  constructor(
    private readonly host: HostContext,
    private readonly rooms: RoomTable,
    private readonly events: RoomEvents,
  ) {
    this.builds = new BuildChooser(host);
    this.schemaChanges = new SchemaChanges(host, this.builds);
    this.resumer = new Resumer(host, rooms, this.builds, this.schemaChanges);
  }

  async create(request: NewRoom): Promise<HostedRoom> {
    const game = this.builds.current(request.settings.game);
    const { shortage } = this.host.manager.load();
    if (shortage) throw new NoCapacityError(shortage);

    const record = newRecord(request, game, this.host);
    const unregistered = new ApiError('unavailable', 'The room could not be registered. Try again.');
    if (!(await this.host.directory.claimRoom(record))) throw unregistered;
    const room = new HostedRoom(this.host, this.events, record, newReplay(record, game));
    const newRoom = { options: record.settings.options };
    await room.launch(game, await this.host.manager.reserve({ id: record.id, game, newRoom }));
    this.rooms.add(room);
    // A room that is not stored would vanish with this process.
    if ((await room.writer.write()) !== 'written') {
      room.releaseOwnership();
      (await room.suspend())?.kill();
      throw unregistered;
    }
    room.log.info({ game: game.id, udpPort: room.record.udpPort }, 'Room created');
    return room;
  }

  /** Takes a room from its owner and goes on from what that stored. A drain brings the thread that it had readied. */
  async takeOver(stored: RoomRecord, cause: Exclude<RestoreCause, 'interrupted'>, readied?: Readied): Promise<void> {
    const game = await this.builds.choose(stored);
    // Until it is claimed, the host that is draining can take the match back.
    if (cause === 'drain' && changesSchema(stored, game)) await this.schemaChanges.tryOut(stored, game);
    if (cause !== 'failover') return this.claimAndResume(stored, stored.restoresInARow, game, cause, readied);

    const ending = endOfCrashLoop(stored);
    if (ending && isWorld(stored)) return this.suspendWorld((await this.claim(stored)).room, ending.error);
    if (ending) return this.endOrphan(stored, ending);
    const restoresInARow = nextRestoreCount(stored);
    const others = this.rooms.openRooms.map(({ record }) => record.restoresInARow);
    requireFewSuspects(restoresInARow, [...others, ...this.arriving.values()]);
    this.arriving.set(stored.id, restoresInARow);
    await this.claimAndResume(stored, restoresInARow, game, cause).finally(() => this.arriving.delete(stored.id));
  }

  /** Starts a room of this host's again from its last tick, which needs no directory. By default its build stays. */
  async restart(room: HostedRoom, game?: BuiltGame): Promise<void> {
    if (!room.isPaused) return;
    try {
      const { build, failedBuild } = room.record;
      game ??= failedBuild === build ? undefined : await this.builds.find(room.record, build);
      await this.resumer.resume(room, game ?? (await this.builds.choose(room.record)), 'interrupted');
    } catch (error) {
      room.log.error(`Cannot restart the match here; a rejoin may restore it. ${(error as Error).message}`);
      await this.giveUp(room);
    }
  }

  /** After another match took down the thread that this one shared. */
  async restartInterrupted(room: HostedRoom): Promise<void> {
    const ending = endOfCrashLoop(room.record);
    if (ending) return room.isWorld ? this.suspendWorld(room, ending.error) : room.abort({ ...ending, reason: 'lost' });
    room.change({ restoresInARow: nextRestoreCount(room.record) });
    await this.restart(room);
  }

  async pauseAndRestart(room: HostedRoom): Promise<void> {
    if (await this.pause(room)) await this.restart(room);
  }

  /** Stops the match, and sends its players to rejoin. Resolves to false if it was not running. */
  async pause(room: HostedRoom): Promise<boolean> {
    const match = room.isRunning ? await room.suspend() : undefined;
    match?.redirect();
    return !!match;
  }

  /** Goes on with the build that this host now has of the room's game, or closes a match that cannot run on it. */
  async upgrade(room: HostedRoom): Promise<void> {
    const game = this.builds.current(room.record.settings.game);
    const hasNewRules = room.record.build !== game.build;
    if (!room.isRunning || (!hasNewRules && room.botBuild === game.bot?.build)) return;
    if (hasNewRules && (room.record.needsSameBuild || game.layout.lockstep)) {
      room.apply({ type: 'close', by: OPERATOR });
      return room.over;
    }
    if (!(await this.pause(room))) return;
    await this.restart(room, game);
    if (!room.isRunning || room.record.build === game.build) return;
    room.apply({ type: 'close', by: OPERATOR });
    return room.over;
  }

  /** Stores a room that nobody needs for now, and gives it up. The next command wakes it, on any host. */
  async putToSleep(room: HostedRoom): Promise<void> {
    // Only the directory could wake it.
    if (room.writer.state !== 'written' || !(await this.pause(room))) return;
    const { clock } = this.host;
    if (room.isWorld && (await room.writer.write()) === 'written') {
      await within(clock, LAST_DELIVERIES_MS, room.backEnd.settled());
    }
    // A sweep wakes a world that still has reports to deliver.
    const worldSleepsUntilMs = room.backEnd.isIdle ? Number.MAX_SAFE_INTEGER : clock.wallMs();
    room.change({
      asleepUntilMs: room.isWorld ? worldSleepsUntilMs : clock.wallMs() + HELD_ROOM_MS,
      restoresInARow: 0,
    });
    if ((await room.writer.write()) === 'failed') return this.restart(room);
    room.releaseOwnership();
    room.log.info('Room asleep');
  }

  /** A world outlives a fault in its rules: it sleeps at its last whole tick, and is tried again, or a new build is. */
  async suspendWorld(room: HostedRoom, error: string | undefined): Promise<void> {
    const { clock, metrics } = this.host;
    room.log.error({ error }, 'The world failed. It sleeps at its last stored tick, and will be tried again');
    metrics.worldFailed();
    await room.writer.rewrite();
    await within(clock, LAST_DELIVERIES_MS, room.backEnd.settled());
    const retryAtMs = clock.wallMs() + FAILED_WORLD_RETRY_MS;
    room.change({ asleepUntilMs: retryAtMs, retryAtMs, restoresInARow: 0 });
    await this.giveUp(room);
  }

  /** Leaves a world that no host runs asleep, for a later sweep. */
  async postpone(stored: RoomRecord): Promise<void> {
    const { clock, directory, id: host } = this.host;
    await directory.claimRoom({ ...stored, epoch: stored.epoch + 1, host, asleepUntilMs: clock.wallMs() });
  }

  /** Ends a room that no host runs. */
  async endOrphan(stored: RoomRecord, ending: Ending): Promise<void> {
    await this.endWithoutMatch((await this.claim(stored)).room, ending);
  }

  private async claimAndResume(
    stored: RoomRecord,
    restoresInARow: number,
    game: BuiltGame,
    cause: RestoreCause,
    readied?: Readied,
  ): Promise<void> {
    const isNewBuild = stored.state === 'playing' && game.build !== stored.build;
    const lastGoodBuild = stored.lastGoodBuild ?? (isNewBuild ? stored.build : undefined);
    const { room, point } = await this.claim({ ...stored, restoresInARow, lastGoodBuild }, game);
    if (point ? !point.isLatest && talksToBackEnd(game) && !room.isWorld : stored.state !== 'waiting') {
      return this.endWithoutMatch(room, { reason: 'lost', error: 'What was stored of the match is damaged or gone' });
    }
    if (point?.isLatest === false) this.resumer.noteSkippedFrames(room, 'some are damaged or gone');
    try {
      await this.resumer.resume(room, game, cause, readied);
    } catch (error) {
      // Only the match's own failures count towards a crash loop.
      if (!(error instanceof MatchStartError)) room.change({ restoresInARow: stored.restoresInARow });
      else if (room.isOnTrial(game.build)) {
        room.noteFailedBuild(game.build, error.message);
        room.change({ restoresInARow: stored.restoresInARow });
      }
      await this.giveUp(room);
      throw error;
    }
  }

  private async endWithoutMatch(room: HostedRoom, ending: Ending): Promise<void> {
    room.abort(ending);
    await room.writer.writePromptly();
  }

  /** The claim on its own room moves the room's frames out of this host's log, which will soon drop them. */
  private async giveUp(room: HostedRoom): Promise<void> {
    await room.writer.writePromptly();
    room.releaseOwnership();
    const { record } = room;
    if (room.writer.resumePoint)
      await Promise.allSettled([this.host.directory.claimRoom({ ...record, epoch: record.epoch + 1 })]);
  }

  /** The claim comes first: after it, the old owner can store nothing newer. */
  private async claim(stored: RoomRecord, game?: BuiltGame): Promise<{ room: HostedRoom; point?: StoredPoint }> {
    const claimed = { ...stored, epoch: stored.epoch + 1, host: this.host.id };
    if (!(await this.host.directory.claimRoom(claimed))) throw new NotOwnerError();
    const point = await this.readPoint(claimed.id);
    const startsAfresh = !point && game && claimed.state === 'waiting';
    // A record of version 1 has a seed of only 32 bits.
    const record = startsAfresh ? { ...claimed, seed: newSeed(this.host.randomBytes) } : claimed;
    const replay = startsAfresh
      ? newReplay(record, game)
      : point?.replayBytes
        ? new ReplayTail(point.replayBytes)
        : undefined;
    return { room: new HostedRoom(this.host, this.events, record, replay, point), point };
  }

  private async readPoint(roomId: string): Promise<StoredPoint | undefined> {
    const { directory, metrics, log } = this.host;
    try {
      return findResumePoint(await directory.readMatch(roomId), () => {
        metrics.checkpointDamaged();
        log.warn({ room: roomId }, 'Passed over a damaged checkpoint');
      });
    } catch (error) {
      throw error instanceof RecordError ? otherVersion() : error;
    }
  }
}

function newRecord(request: NewRoom, { build, layout }: BuiltGame, host: HostContext): RoomRecord {
  return {
    version: 2,
    ...NO_MEMBERS,
    ...seatingOf(layout, request.settings.options),
    ...request,
    createdAtMs: host.clock.wallMs(),
    seed: newSeed(host.randomBytes),
    build,
    schemaHash: layout.stateHash,
    needsSameBuild: !!layout.lockstep,
    host: host.id,
    revision: 0,
    udpPort: 0,
    restoresInARow: 0,
  };
}

function newReplay({ seed, settings, createdAtMs }: RoomRecord, { build, layout }: BuiltGame): ReplayTail {
  const { game, name: roomName } = settings;
  const options = carryOptions(layout, settings.options);
  const { stateHash: layoutHash, tickRate } = layout;
  const replay = new ReplayTail(0);
  replay.append(replayHeader({ game, build, layoutHash, tickRate, seed, options, roomName, startedAt: createdAtMs }));
  return replay;
}
