import { Frame, type Layout, RulesFault, type Simulation } from '#core/sim';
import { BitReader, BitWriter } from '#core/wire';
import { FORMAT_VERSION } from './block.js';
import { type BuildNote, encodeChunk, type HashNote, type NameNote, type ReplayEnd } from './chunk.js';
import { readFrame, writeFrame } from './frames.js';

/** Turns a match's frames into the chunks of its replay. A restored match gets a new recorder. */
export class Recorder {
  private readonly writer = new BitWriter();
  /** The first frame of a chunk is written against an empty one, so that the chunk stands alone. */
  private readonly previous: Frame;
  private readonly empty: Frame;
  private firstTick = 0;
  private tickCount = 0;
  private hashes: HashNote[] = [];
  private names: NameNote[] = [];
  private builds: BuildNote[] = [];
  private end: ReplayEnd | undefined;
  private world: Uint8Array | undefined;
  /** These take effect on the next tick that is recorded. */
  private readonly comingNames = new Map<number, string>();
  private comingBuild: string | undefined;

  constructor(private readonly layout: Layout) {
    this.previous = new Frame(layout);
    this.empty = new Frame(layout);
  }

  /** Call it before the step that runs `tick`, so that a tick which throws is in the replay. */
  record(frame: Frame, tick: number): void {
    if (this.tickCount === 0) this.firstTick = tick;
    const expected = this.firstTick + this.tickCount;
    if (tick !== expected) throw new RangeError(`tick ${tick} was recorded where tick ${expected} was due`);
    this.tickCount++;
    writeFrame(this.writer, this.layout, frame, this.previous);
    if (this.comingBuild !== undefined)
      this.builds.push({ tick, build: this.comingBuild, layoutHash: this.layout.stateHash });
    this.comingBuild = undefined;
    if (this.comingNames.size === 0) return;
    for (const [player, name] of this.comingNames) this.names.push({ tick, player, name });
    this.comingNames.clear();
  }

  /** The world's hash after that tick. */
  noteHash(tick: number, hash: number): void {
    this.hashes.push({ tick, hash });
  }

  noteName(player: number, name: string): void {
    this.comingNames.set(player, name);
  }

  noteBuild(build: string): void {
    this.comingBuild = build;
  }

  /**
   * Begins a part, from `Simulation.save()`: after a change of schema, and wherever the replay may later be cut. Call it
   * before the first tick of a chunk.
   */
  beginPart(world: Uint8Array): void {
    if (this.tickCount > 0) throw new RangeError('a part must begin with a chunk');
    this.world = world;
  }

  /**
   * Runs the frames since the last chunk again, in a simulation that stands where that chunk ended, and gives their
   * fault. A live match does not look for a NaN after each system, so this is how it finds the one that wrote it.
   */
  traceFault(simulation: Simulation): RulesFault | undefined {
    const reader = new BitReader(this.writer.bytes());
    const frame = new Frame(this.layout);
    simulation.tracesNaN = true;
    try {
      if (simulation.state.totalTick + 1 !== this.firstTick) return undefined;
      for (let count = 0; count < this.tickCount; count++) {
        readFrame(reader, this.layout, frame, FORMAT_VERSION);
        simulation.step(frame);
      }
    } catch (error) {
      if (error instanceof RulesFault) return error;
      throw error;
    } finally {
      simulation.dispose();
    }
  }

  noteEnd(end: ReplayEnd): void {
    this.end = end;
  }

  /** All that has happened since the last call. If nothing has, it is empty. */
  takeChunk(): Uint8Array {
    const { firstTick, tickCount, hashes, names, builds, end } = this;
    if (tickCount === 0 && hashes.length === 0 && !end) return new Uint8Array();
    const world = tickCount > 0 ? this.world : undefined;
    const chunk = encodeChunk({ firstTick, tickCount, hashes, names, builds, end, world, frames: this.writer.bytes() });
    if (world) this.world = undefined;
    this.writer.truncate();
    this.previous.inputs.set(this.empty.inputs);
    this.previous.viewLag.set(this.empty.viewLag);
    this.tickCount = 0;
    this.hashes = [];
    this.names = [];
    this.builds = [];
    this.end = undefined;
    return chunk;
  }
}
