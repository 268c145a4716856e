import {
  compileSchema,
  fitsLayout,
  Frame,
  type Game,
  type Layout,
  type Schema,
  Simulation,
  ValueError,
} from '#core/sim';
import { BitReader, MalformedError } from '#core/wire';
import { decoding } from './block.js';
import { RecordError } from './errors.js';
import { readFrame } from './frames.js';
import type { Replay } from './replay.js';

/** The rules of each build that a replay names; undefined for one that is not to be had. */
export type GameOfBuild<S extends Schema = Schema> = (build: string) => Game<S> | undefined;

/** Runs a replay's frames, each under the rules that first ran it. */
export class Playback<S extends Schema> {
  readonly layout: Layout;
  /** Another one takes over where the build changes. */
  simulation: Simulation<S>;
  private readonly games = new Map<string, Game<S>>();
  private build: string;
  private frame: Frame;
  private reader = new BitReader(new Uint8Array());
  private chunkIndex = -1;
  /** The tick that `frame` holds. */
  private frameTick = 0;

  constructor(
    private readonly replay: Replay,
    gameOfBuild: GameOfBuild<S>,
  ) {
    const { builds, game: id } = replay.info;
    for (const { build, layoutHash = replay.info.layoutHash } of builds) {
      const game = gameOfBuild(build);
      if (!game) throw new RecordError('missing-build', `The replay needs build ${build} of ${id}, which is missing.`);
      if (!fitsLayout(compileSchema(game.schema), layoutHash)) {
        throw new RecordError('other-schema', `The replay was made with another schema than this game has.`);
      }
      this.games.set(build, game);
    }
    this.build = builds[0].build;
    this.simulation = this.simulate(this.build);
    this.layout = this.simulation.layout;
    this.frame = new Frame(this.layout);
  }

  get tick(): number {
    return this.simulation.state.tick;
  }

  /** Runs the next tick, which the replay must have. Throws a `RulesFault` or a `RecordError`. */
  step(): void {
    const tick = this.tick + 1;
    const build = this.replay.info.builds.findLast((note) => note.tick <= tick)?.build ?? this.build;
    if (build !== this.build) {
      const save = this.simulation.save();
      this.simulation = this.simulate((this.build = build));
      this.simulation.restore(save);
    }
    decoding('replay', () => this.readFrameOf(tick));
    this.simulation.step(this.frame);
  }

  private simulate(build: string): Simulation<S> {
    const { seed, options } = this.replay.info;
    return decoding('replay', () => {
      try {
        return new Simulation(this.games.get(build) as Game<S>, { seed, options, edition: this.replay.edition });
      } catch (error) {
        throw error instanceof ValueError ? new MalformedError(error.message) : error;
      }
    });
  }

  private readFrameOf(tick: number): void {
    const { chunks } = this.replay;
    let index = tick > this.frameTick ? this.chunkIndex : -1;
    while (index + 1 < chunks.length && chunks[index + 1].firstTick <= tick) index++;
    if (index !== this.chunkIndex || tick <= this.frameTick) {
      this.chunkIndex = index;
      this.reader = new BitReader(chunks[index].frames);
      // A chunk begins from the starting values of the build that wrote it.
      this.frame = new Frame(this.simulation.layout);
      this.frameTick = chunks[index].firstTick - 1;
    }
    for (; this.frameTick < tick; this.frameTick++)
      readFrame(this.reader, this.layout, this.frame, chunks[index].version);
  }
}
