// Which build of its game's rules a match runs under, and what it takes to go on under another than the one that stored it.
import { ApiError } from '#core/api';
import { addSchema, decodeCheckpoint } from '#core/record';
import { reseat } from '#core/seats';
import { carryOptions, fitsLayout, MigrationError } from '#core/sim';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, otherVersion, type RoomRecord } from '#server/cluster';
import { MatchStartError } from '#server/runtime';
import type { HostContext } from './context.js';
import { MAX_BUILDS_PER_REPLAY } from './limits.js';
import type { ResumePoint } from './resume-point.js';
import type { HostedRoom } from './room.js';

type Launch = (game: BuiltGame, point: ResumePoint | undefined) => Promise<void>;

/** Whether a game tells a studio of its ticks, or takes its commands. A tick that was stored must then never be undone. */
export const talksToBackEnd = ({ layout }: BuiltGame): boolean =>
  layout.reports.length + layout.serverCommands.length > 0;

/** The build that new rooms get. */
export function currentBuild({ games }: HostContext, { settings }: Pick<RoomRecord, 'settings'>): BuiltGame {
  const game = games.get(settings.game);
  if (!game) throw new ApiError('no_capacity', 'No server can take this game now.');
  return game;
}

/** Undefined if this host neither serves that build nor finds it among the stored ones. */
export async function findBuild(host: HostContext, record: RoomRecord, build: string): Promise<BuiltGame | undefined> {
  const current = currentBuild(host, record);
  return current.build === build ? current : host.storedBuild?.(current, build);
}

/**
 * The current build, unless that has failed its check or failed this match: then the last that ran the match well. A
 * match whose clients run the rules too keeps its own.
 */
export async function chooseBuild(host: HostContext, record: RoomRecord): Promise<BuiltGame> {
  const current = currentBuild(host, record);
  const hasFailed = record.failedBuild === current.build || host.failedBuilds?.has(current.build);
  const stays = hasFailed || record.needsSameBuild;
  const game = stays ? await findBuild(host, record, record.lastGoodBuild ?? record.build) : current;
  if (!game) throw otherVersion();
  return game;
}

/** Whether the match has only just come to that build, from one that worked. */
export function isOnTrial({ record, gone }: HostedRoom, build: string): boolean {
  return (record.lastGoodBuild ?? build) !== build && !record.closing && !gone;
}

export function noteFailedBuild(
  room: HostedRoom,
  build: string,
  error: string,
  good = room.record.lastGoodBuild,
): void {
  room.log.error({ build, error }, `The new build failed. The match goes back to ${good}`);
  room.host.metrics.buildFailed();
  room.change({ failedBuild: build });
}

export function noteSkippedFrames({ host, log }: HostedRoom, why: string): void {
  host.metrics.framesSkipped();
  log.warn(`The match goes on without its last stored frames: ${why}`);
}

/** What changes in a record when its match runs under this build. Throws a `MatchStartError` if its members do not fit. */
export function changesUnder(record: RoomRecord, { build, layout }: BuiltGame): Partial<RoomRecord> {
  const named = { build, schemaHash: layout.stateHash };
  if (build === record.build) return named;
  const formerBuilds = [...(record.formerBuilds ?? []).filter((former) => former !== record.build), record.build];
  const options = carryOptions(layout, record.settings.options);
  // A replay that has held private things stays private.
  const isStricter = layout.replays === 'none' || (layout.replays === 'players' && record.settings.replays !== 'none');
  const replays = isStricter ? layout.replays : record.settings.replays;
  try {
    return {
      ...named,
      formerBuilds: formerBuilds.slice(-MAX_BUILDS_PER_REPLAY),
      ...reseat(record, layout, options),
      settings: { ...record.settings, options, replays },
    };
  } catch (error) {
    throw error instanceof MigrationError ? new MatchStartError(error.message) : error;
  }
}

/** A checkpoint of format 1 has no schema, so it is read by way of its stored build. */
export async function withSchema(host: HostContext, record: RoomRecord, point: ResumePoint): Promise<ResumePoint> {
  if (decodeCheckpoint(point.checkpoint).schema) return point;
  const saver = await findBuild(host, record, point.build);
  if (saver) return { ...point, checkpoint: addSchema(point.checkpoint, saver.schema) };
  host.log.warn({ room: record.id }, `The match's schema is only in build ${point.build}, which this host lacks`);
  throw otherVersion();
}

/**
 * Launches the room's stored match under that build, whose thread copies the fields if the schema differs. A match that
 * cannot move stays with the build that it has, and its checkpoint stays as it is.
 */
export async function carryOver(room: HostedRoom, game: BuiltGame, launch: Launch): Promise<void> {
  const stored = await pointFor(room, game, launch);
  const { host, record } = room;
  if (fitsLayout(game.layout, record.schemaHash)) return launch(game, stored);
  const point = stored && (await withSchema(host, record, stored));
  try {
    await launch(game, point);
    room.beforeSchemaChange = point;
  } catch (error) {
    if (!(error instanceof MatchStartError)) throw error;
    if (record.failedBuild === record.build) return launch(game, pointBeforeChange(room, game, point, error));
    noteFailedBuild(room, game.build, error.message, record.build);
    const own = await findBuild(host, record, record.build);
    if (!own) throw otherVersion();
    await launch(own, point);
  }
}

/** Frames run only under the build that made them, so that one first turns them into a checkpoint. */
async function pointFor(room: HostedRoom, game: BuiltGame, launch: Launch): Promise<ResumePoint | undefined> {
  const point = room.resumePoint;
  if (!point?.increments.length || point.build === game.build) return point;
  const earlier = await findBuild(room.host, room.record, point.build);
  if (earlier) {
    await launch(earlier, point);
    const match = await room.suspend();
    if (!match) throw new NotOwnerError();
    match.kill();
    return room.resumePoint;
  }
  if (talksToBackEnd(game)) {
    room.log.warn(`The match's last ticks need build ${point.build}, which this host lacks`);
    throw otherVersion();
  }
  noteSkippedFrames(room, `they need build ${point.build}, which this host lacks`);
  return { ...point, increments: [] };
}

/** The new rules crashed, and what they left does not fit the old schema. Ticks that a back end was told of must stay. */
function pointBeforeChange(room: HostedRoom, old: BuiltGame, left: ResumePoint | undefined, why: Error): ResumePoint {
  const { host, record, log, beforeSchemaChange: before } = room;
  if (before?.build === old.build) {
    const hasRun = !left || decodeCheckpoint(left.checkpoint).tick > decodeCheckpoint(before.checkpoint).tick;
    if (!hasRun || !talksToBackEnd(currentBuild(host, record))) return before;
  }
  log.error({ error: why.message }, 'The match cannot go back to its old schema, and waits for a build that works');
  throw otherVersion();
}
