// What a host does for a match that moves to a build with another schema. The fields themselves are copied in its thread.
import { ApiError } from '#core/api';
import { addSchema, decodeCheckpoint } from '#core/record';
import { applyCommand, reseat } from '#core/seats';
import { carryOptions, fitsLayout, MigrationError } from '#core/sim';
import type { BuiltGame } from '#server/builds';
import { otherVersion, type RoomRecord } from '#server/cluster';
import { MatchStartError, type MatchListener, type MatchSetup } from '#server/runtime';
import type { BuildChooser } from './builds.js';
import type { HostContext } from './context.js';
import { MAX_BUILDS_PER_REPLAY, REFUSAL_KEPT_MS } from './limits.js';
import { findResumePoint, type ResumePoint } from './resume-point.js';

export const changesSchema = ({ schemaHash }: RoomRecord, { layout }: BuiltGame): boolean =>
  !fitsLayout(layout, schemaHash);

/** What changes in a record when its match runs under this build. Throws a `MatchStartError` if its members do not fit. */
export function changesUnder(record: RoomRecord, { build, layout }: BuiltGame): Partial<RoomRecord> {
  const named = { build, schemaHash: layout.stateHash };
  if (build === record.build) return named;
  const formerBuilds = [...(record.formerBuilds ?? []).filter((former) => former !== record.build), record.build].slice(
    -MAX_BUILDS_PER_REPLAY,
  );
  const options = carryOptions(layout, record.settings.options);
  // A replay that has held private things stays private.
  const isStricter = layout.replays === 'none' || (layout.replays === 'players' && record.settings.replays !== 'none');
  const replays = isStricter ? layout.replays : record.settings.replays;
  try {
    return {
      ...named,
      formerBuilds,
      ...reseat(record, layout, options),
      settings: { ...record.settings, options, replays },
    };
  } catch (error) {
    throw error instanceof MigrationError ? new MatchStartError(error.message) : error;
  }
}

export function setupOf(host: HostContext, record: RoomRecord, point: ResumePoint | undefined): MatchSetup {
  const { seed, settings } = record;
  const { checkpoint, increments } = point ?? {};
  const { lineup } = applyCommand(record, { type: 'resume' }, host.clock.nowMs(), host);
  return { seed, options: settings.options, lockstep: settings.lockstep, lineup, checkpoint, increments };
}

const ignore = (): void => {};
const IGNORING_LISTENER: MatchListener = {
  command: ignore,
  save: ignore,
  increment: ignore,
  ended: async () => false,
  interrupted: ignore,
};

export class SchemaChanges {
  /** By room and build. A drain offers a room again twice a second, and each trial takes a thread. */
  private readonly refusals = new Map<string, ApiError>();

  constructor(
    private readonly host: HostContext,
    private readonly builds: BuildChooser,
  ) {}

  /** A checkpoint of format 1 has no schema, so it is read by way of its stored build. */
  async withSchema(record: RoomRecord, point: ResumePoint): Promise<ResumePoint> {
    if (decodeCheckpoint(point.checkpoint).schema) return point;
    const saver = await this.builds.find(record, point.build);
    if (saver) return { ...point, checkpoint: addSchema(point.checkpoint, saver.schema) };
    this.host.log.warn(
      { room: record.id },
      `The match's schema is only in build ${point.build}, which this host lacks`,
    );
    throw otherVersion();
  }

  /**
   * Moves a copy of a match that another host still owns, so that one which cannot move stays there. The refusal names
   * the field and may show its value: it is for that host's log, and for no player.
   */
  async tryOut(record: RoomRecord, game: BuiltGame): Promise<void> {
    const { directory, manager, clock, log } = this.host;
    const key = `${record.id} ${game.build}`;
    if (this.refusals.has(key)) throw this.refusals.get(key);
    const stored = findResumePoint(await directory.readMatch(record.id), ignore);
    const point = stored && (await this.withSchema(record, { ...stored, increments: [] }));
    try {
      const setup = setupOf(this.host, { ...record, ...changesUnder(record, game) }, point);
      const reservation = await manager.reserve({ id: record.id, game });
      (await reservation.start(setup, IGNORING_LISTENER)).kill();
    } catch (error) {
      if (!(error instanceof MatchStartError)) throw error;
      log.warn({ room: record.id, build: game.build, error: error.message }, 'A match cannot move to this build');
      const refusal = new ApiError('no_capacity', error.message.split('\n')[0]);
      this.refusals.set(key, refusal);
      clock.after(REFUSAL_KEPT_MS, () => this.refusals.delete(key));
      throw refusal;
    }
  }
}
