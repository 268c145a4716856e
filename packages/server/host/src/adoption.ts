import { ApiError } from '#core/api';
import { fitsLayout } from '#core/sim';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, type RoomRecord } from '#server/cluster';
import { MatchStartError, type MatchListener, type ThreadedMatch } from '#server/runtime';
import { changesUnder, chooseBuild, withSchema } from './builds.js';
import type { HostContext } from './context.js';
import { REFUSAL_KEPT_MS, RESERVATION_KEPT_MS } from './limits.js';
import { findResumePoint } from './resume-point.js';
import { takeOver } from './starter.js';
import { setupOf } from './supervisor.js';

const ignore = (): void => {};
const IGNORING_LISTENER: MatchListener = {
  command: ignore,
  save: ignore,
  increment: ignore,
  ended: async () => false,
  interrupted: ignore,
};

/** The receiving end of another host's drain. The caller holds the room's id exclusively. */
export class Adoption {
  /** By room. A thread that is not taken in time is given up. */
  private readonly threads = new Map<string, { match: ThreadedMatch; cancelExpiry(): void }>();
  /** By room and build. A drain offers a room again twice a second, and each trial takes a thread. */
  private readonly refusals = new Map<string, ApiError>();

  constructor(private readonly host: HostContext) {}

  async prepare(id: string): Promise<void> {
    const { clock, directory, manager } = this.host;
    const record = await directory.room(id);
    if (!record) throw new NotOwnerError();
    const game = await this.approve(record);
    this.take(id)?.kill();
    const match = await manager.reserve({ id, game });
    const cancelExpiry = clock.after(RESERVATION_KEPT_MS, () => this.take(id)?.kill());
    this.threads.set(id, { match, cancelExpiry });
  }

  async adopt(id: string, epoch: number): Promise<void> {
    const readied = this.take(id);
    try {
      const record = await this.host.directory.room(id);
      if (record?.epoch !== epoch) throw new NotOwnerError();
      // Until it is claimed, the host that is draining can take the match back.
      await this.approve(record);
      await takeOver(this.host, record, 'drain', readied);
    } finally {
      if (this.host.rooms.peek(id)?.running?.game.build !== readied?.game.build) readied?.kill();
    }
  }

  cancelAll(): void {
    for (const id of this.threads.keys()) this.take(id)?.kill();
  }

  private take(id: string): ThreadedMatch | undefined {
    const readied = this.threads.get(id);
    this.threads.delete(id);
    readied?.cancelExpiry();
    return readied?.match;
  }

  /**
   * Resolves to the build that the match would run under. For another schema a copy is moved first, so that a match which
   * cannot move stays where it is. The refusal names the field and may show its value: it is for that host's log, and for
   * no player.
   */
  private async approve(record: RoomRecord): Promise<BuiltGame> {
    const { host } = this;
    const game = await chooseBuild(host, record);
    if (fitsLayout(game.layout, record.schemaHash)) return game;
    const key = `${record.id} ${game.build}`;
    if (this.refusals.has(key)) throw this.refusals.get(key);
    const stored = findResumePoint(await host.directory.store.readMatch(record.id), ignore);
    const point = stored && (await withSchema(host, record, { ...stored, increments: [] }));
    try {
      const setup = setupOf(host, { ...record, ...changesUnder(record, game) }, point);
      const match = await host.manager.reserve({ id: record.id, game });
      await match.start(setup, IGNORING_LISTENER);
      match.kill();
      return game;
    } catch (error) {
      if (!(error instanceof MatchStartError)) throw error;
      host.log.warn({ room: record.id, build: game.build, error: error.message }, 'A match cannot move to this build');
      const refusal = new ApiError('no_capacity', error.message.split('\n')[0]);
      this.refusals.set(key, refusal);
      host.clock.after(REFUSAL_KEPT_MS, () => this.refusals.delete(key));
      throw refusal;
    }
  }
}
