import { compileSchema, fitsLayout, Frame, MigrationError, SaveError, Simulation, ValueError } from '#core/sim';
import type { Game, Schema } from '#core/sim';
import { BitReader, MalformedError } from '#core/wire';
import { decoding } from './block.js';
import { RecordError } from './errors.js';
import { readFrame } from './frames.js';
import type { Replay } from './replay.js';

/** The rules of each build that a replay names, after `prepareGame`; undefined for one that is not to be had. */
export type GameOfBuild<S extends Schema = Schema> = (build: string) => Game<S> | undefined;

/** A moment that a playback can go back to. */
export interface Bookmark {
  readonly build: string;
  readonly world: Uint8Array;
}

/** Runs a replay's frames, each under the rules that first ran it. */
export class Playback<S extends Schema> {
  /** It is replaced where the build changes, and its layout may change with it. */
  simulation: Simulation<S>;
  build: string;
  private readonly games = new Map<string, Game<S>>();
  private frame: Frame;
  private reader = new BitReader(new Uint8Array());
  private chunkIndex = -1;
  /** The tick that `frame` holds, and the `stateHash` that it was made for. */
  private frameTick = 0;
  private frameHash = 0;

  constructor(
    private readonly replay: Replay,
    gameOfBuild: GameOfBuild<S>,
  ) {
    const { builds, game: id, seed, options, startTick } = replay.info;
    for (const { build, layoutHash = replay.info.layoutHash } of builds) {
      const game = gameOfBuild(build);
      if (!game) throw new RecordError('missing-build', `The replay needs build ${build} of ${id}, which is missing.`);
      if (!fitsLayout(compileSchema(game.schema), layoutHash)) {
        throw new RecordError('other-schema', `The replay was made with another schema than this game has.`);
      }
      this.games.set(build, game);
    }
    this.build = builds[0].build;
    // A part's world has the seed and the options in it, and the header's options may be those of another schema.
    const world = replay.chunks[0]?.world;
    const start = world ? { seed: 0 } : { seed, options, edition: replay.edition };
    this.simulation = reportingDamage(() => new Simulation(this.games.get(this.build)!, start));
    if (world) this.goTo({ build: this.build, world }, startTick);
    this.frame = new Frame(this.simulation.layout);
  }

  get tick(): number {
    return this.simulation.state.totalTick;
  }

  bookmark(): Bookmark {
    return { build: this.build, world: this.simulation.save() };
  }

  /** `tick` is that of the world, and `schema` that of the rules which saved it, if they are not this build's. */
  goTo({ build, world }: Bookmark, tick: number, schema?: Schema): void {
    if (build !== this.build) {
      this.simulation.dispose();
      this.simulation = new Simulation(this.games.get((this.build = build))!, { seed: 0 });
    }
    reportingDamage(() => {
      this.simulation.restore(world, schema);
      if (this.tick !== tick) throw new MalformedError('a part begins on another tick than its world has');
    });
  }

  /** Runs the next tick, which the replay must have. Throws a `RulesFault` or a `RecordError`. */
  step(): void {
    const { chunks, info } = this.replay;
    const tick = this.tick + 1;
    let index = tick > this.frameTick ? this.chunkIndex : -1;
    while (index + 1 < chunks.length && chunks[index + 1].firstTick <= tick) index++;
    const { world, firstTick } = chunks[index];
    const build = info.builds.findLast((note) => note.tick <= tick)?.build ?? this.build;
    if (world && firstTick === tick) this.goTo({ build, world }, tick - 1);
    else if (build !== this.build) this.goTo({ ...this.bookmark(), build }, tick - 1, this.simulation.game.schema);
    decoding('replay', () => this.readFrameOf(tick, index));
    // Only the last tick can be the one that crashed the match.
    this.simulation.tracesNaN = tick === info.lastTick;
    this.simulation.step(this.frame);
  }

  private readFrameOf(tick: number, chunkIndex: number): void {
    const { layout } = this.simulation;
    const { frames, firstTick, version } = this.replay.chunks[chunkIndex];
    if (chunkIndex !== this.chunkIndex || tick <= this.frameTick || layout.stateHash !== this.frameHash) {
      this.chunkIndex = chunkIndex;
      this.reader = new BitReader(frames);
      // A chunk begins from the starting values of the build that wrote it.
      this.frame = new Frame(layout);
      this.frameHash = layout.stateHash;
      this.frameTick = firstTick - 1;
    }
    for (; this.frameTick < tick; this.frameTick++) readFrame(this.reader, layout, this.frame, version);
  }
}

function reportingDamage<T>(action: () => T): T {
  return decoding('replay', () => {
    try {
      return action();
    } catch (error) {
      if (error instanceof MigrationError) throw new RecordError('other-schema', error.message);
      throw error instanceof ValueError || error instanceof SaveError ? new MalformedError(error.message) : error;
    }
  });
}
