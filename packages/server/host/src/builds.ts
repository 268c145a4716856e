// Which build of its game's rules a match runs under.
import { ApiError } from '#core/api';
import type { BuiltGame } from '#server/builds';
import { otherVersion, type GameOffer, type RoomRecord } from '#server/cluster';
import type { HostContext } from './context.js';

export const offerOf = ({ id, build, layout }: BuiltGame): GameOffer => ({
  id,
  build,
  schemaHash: layout.stateHash,
  layoutHash: layout.hash,
});

export class BuildChooser {
  constructor(private readonly host: Pick<HostContext, 'id' | 'games' | 'failedBuilds' | 'storedBuild'>) {}

  /** The build that new rooms get. */
  current(gameId: string): BuiltGame {
    const game = this.host.games.get(gameId);
    if (!game) throw new ApiError('no_capacity', 'No server can take this game now.');
    return game;
  }

  /** Undefined if this host neither serves that build nor finds it among the stored ones. */
  async find({ settings }: RoomRecord, build: string): Promise<BuiltGame | undefined> {
    const current = this.current(settings.game);
    return current.build === build ? current : this.host.storedBuild?.(current, build);
  }

  /**
   * The current build, unless that has failed its check or failed this match: then the last that ran the match well. A
   * match whose clients run the rules too keeps its own.
   */
  async choose(record: RoomRecord): Promise<BuiltGame> {
    const current = this.current(record.settings.game);
    const hasFailed = record.failedBuild === current.build || this.host.failedBuilds?.has(current.build);
    const stays = hasFailed || record.needsSameBuild;
    const game = stays ? await this.find(record, record.lastGoodBuild ?? record.build) : current;
    if (!game) throw otherVersion();
    return game;
  }
}
