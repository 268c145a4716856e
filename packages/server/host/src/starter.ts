// Makes a room this host's own: a new one, or one that another host stored. The caller holds its id exclusively.
import { ApiError } from '#core/api';
import { RecordError, replayHeader } from '#core/record';
import { isWorld, NO_MEMBERS, seatingOf } from '#core/seats';
import { carryOptions, newSeed } from '#core/sim';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, otherVersion, type NewRoom, type RoomRecord } from '#server/cluster';
import { MatchStartError, NoCapacityError, type ThreadedMatch } from '#server/runtime';
import { chooseBuild, currentBuild, isOnTrial, noteFailedBuild, noteSkippedFrames, talksToBackEnd } from './builds.js';
import type { HostContext } from './context.js';
import { endOfCrashLoop, nextRestoreCount, requireFewSuspects } from './crash-loop.js';
import type { RestoreCause } from './metrics.js';
import { ReplayTail } from './replay.js';
import { findResumePoint, type StoredPoint } from './resume-point.js';
import { HostedRoom, type Ending } from './room.js';
import { giveUp, launch, resume, suspendWorld } from './supervisor.js';

export async function createRoom(host: HostContext, request: NewRoom): Promise<RoomRecord> {
  const game = currentBuild(host, request);
  const { shortage } = host.manager.load();
  if (shortage) throw new NoCapacityError(shortage);

  const record = newRecord(request, game, host);
  const unregistered = new ApiError('unavailable', 'The room could not be registered. Try again.');
  if (!(await host.directory.claimRoom(record))) throw unregistered;
  const room = new HostedRoom(host, record, newReplay(record, game));
  const newRoom = { options: record.settings.options };
  await launch(room, game, undefined, await host.manager.reserve({ id: record.id, game, newRoom }));
  host.rooms.add(room);
  // A room that is not stored would vanish with this process.
  if ((await room.writer.write()) !== 'written') {
    room.releaseOwnership();
    (await room.suspend())?.kill();
    throw unregistered;
  }
  room.log.info({ game: game.id, udpPort: room.record.udpPort }, 'Room created');
  return room.record;
}

/** Takes a room from its owner and goes on from what that stored. A drain brings the thread that it had readied. */
export async function takeOver(
  host: HostContext,
  stored: RoomRecord,
  cause: RestoreCause,
  readied?: ThreadedMatch,
): Promise<void> {
  const game = await chooseBuild(host, stored);
  let { restoresInARow } = stored;
  if (cause === 'failover') {
    const ending = endOfCrashLoop(stored);
    if (ending && isWorld(stored)) return suspendWorld((await claim(host, stored)).room, ending.error);
    if (ending) return endOrphan(host, stored, ending);
    restoresInARow = nextRestoreCount(stored);
    const others = host.rooms.openRooms.map(({ record }) => record.restoresInARow);
    requireFewSuspects(restoresInARow, [...others, ...host.rooms.arriving.values()]);
    host.rooms.arriving.set(stored.id, restoresInARow);
  }
  const isNewBuild = stored.state === 'playing' && game.build !== stored.build;
  const lastGoodBuild = stored.lastGoodBuild ?? (isNewBuild ? stored.build : undefined);
  try {
    const { room, point } = await claim(host, { ...stored, lastGoodBuild }, game);
    if (point ? !point.isLatest && talksToBackEnd(game) && !room.isWorld : stored.state !== 'waiting') {
      return await endWithoutMatch(room, { reason: 'lost', error: 'What was stored of the match is damaged or gone' });
    }
    if (point?.isLatest === false) noteSkippedFrames(room, 'some are damaged or gone');
    // Counted only now, since a claim that a slow directory cut short is no fault of the match.
    if (cause === 'failover') room.change({ restoresInARow });
    if (cause === 'failover' && restoresInARow > 1) await room.writer.writePromptly();
    await resume(room, game, cause, readied).catch(async (error: unknown) => {
      const isBuildAtFault = error instanceof MatchStartError && isOnTrial(room, game.build);
      if (isBuildAtFault) noteFailedBuild(room, game.build, error.message);
      // Only the match's own failures count towards a crash loop.
      if (isBuildAtFault || !(error instanceof MatchStartError)) room.change({ restoresInARow: stored.restoresInARow });
      await giveUp(room);
      throw error;
    });
  } finally {
    host.rooms.arriving.delete(stored.id);
  }
}

/** Ends a room that no host runs. */
export async function endOrphan(host: HostContext, stored: RoomRecord, ending: Ending): Promise<void> {
  await endWithoutMatch((await claim(host, stored)).room, ending);
}

async function endWithoutMatch(room: HostedRoom, ending: Ending): Promise<void> {
  room.abort(ending);
  await room.writer.writePromptly();
}

/** The claim comes first: after it, the old owner can store nothing newer. */
async function claim(host: HostContext, stored: RoomRecord, game?: BuiltGame) {
  let record = { ...stored, epoch: stored.epoch + 1, host: host.id };
  if (!(await host.directory.claimRoom(record))) throw new NotOwnerError();
  const point = await readPoint(host, record.id);
  let replay = point?.replayBytes ? new ReplayTail(point.replayBytes) : undefined;
  if (!point && game && record.state === 'waiting') {
    // A record of version 1 has a seed of only 32 bits.
    record = { ...record, seed: newSeed(host.randomBytes) };
    replay = newReplay(record, game);
  }
  return { room: new HostedRoom(host, record, replay, point), point };
}

async function readPoint({ directory, metrics, log }: HostContext, roomId: string): Promise<StoredPoint | undefined> {
  try {
    return findResumePoint(await directory.store.readMatch(roomId), () => {
      metrics.checkpointDamaged();
      log.warn({ room: roomId }, 'Passed over a damaged checkpoint');
    });
  } catch (error) {
    throw error instanceof RecordError ? otherVersion() : error;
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
