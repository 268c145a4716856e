import { VIEW_LAG_STEPS } from '#core/sim';
import type { BitWriter } from '#core/wire';
import { MAX_LATE_PRESSES } from '../limits.js';
import { undoReferenceAfter } from '../references.js';
import type { InputChange, InputFormat } from './format.js';

/** A view's lag wavers from tick to tick. Away from a press, it is sent anew only when it is this far off. */
const LAG_TOLERANCE = VIEW_LAG_STEPS / 4;

/** A client's input: what is held now, and what was sampled on each tick that the room has not yet run. */
export class InputLog {
  /** The last tick sampled; 0 before the first. */
  newestTick = 0;
  private ackedTick = 0;
  private readonly changes: InputChange[] = [];
  readonly held: Int32Array;
  /** Each press waits here for a tick of its own, with the rest of the input and the `tick` on screen at that moment. */
  private readonly latched: InputChange[] = [];
  private readonly sample: Int32Array;

  constructor(readonly format: InputFormat) {
    this.held = format.atRest.slice();
    this.sample = format.atRest.slice();
  }

  hold(codes: Int32Array, viewTick: number): void {
    const { format, held, sample } = this;
    sample.set(codes);
    for (const index of format.pressIndices) sample[index] &= ~held[index];
    if (format.hasPress(sample) && this.latched.length < MAX_LATE_PRESSES)
      this.latched.push({ tick: viewTick, codes: sample.slice() });
    held.set(codes);
  }

  /** Sends nothing more of what was sampled: a new connection's clock starts again. */
  pause(): void {
    this.newestTick = this.ackedTick = 0;
  }

  /** Forgets what was sampled. A press for a tick after `ranTick` cannot have been applied, and waits for another. */
  resume(ranTick: number): void {
    const { format, latched } = this;
    const presses = this.changes.splice(0).filter(({ tick, codes }) => tick > ranTick && format.hasPress(codes));
    for (const press of presses) press.tick -= press.codes[format.lagIndex] / VIEW_LAG_STEPS;
    latched.unshift(...presses);
    latched.splice(MAX_LATE_PRESSES);
  }

  /**
   * Drops the presses that a restore undid. A reference to an entity that was seen after the fork holds only if
   * `sinceTick` says that the same entity was in that slot before it.
   */
  undoAfter(forkTick: number, sinceTick: (slot: number) => number): void {
    this.changes.length = 0;
    for (const codes of [this.held, ...this.latched.map((press) => press.codes)]) {
      for (const { kind, index, witnessIndex } of this.format.references) {
        const reference = {
          kind,
          code: codes[index],
          witness: codes[witnessIndex],
          sinceTick: sinceTick(codes[index]),
        };
        ({ code: codes[index], witness: codes[witnessIndex] } = undoReferenceAfter(reference, forkTick));
      }
    }
  }

  dropPresses(): void {
    this.latched.length = 0;
  }

  /** What the next tick would sample. Valid until the next call of any method. */
  peek(): Int32Array {
    const { sample } = this;
    sample.set(this.latched[0]?.codes ?? this.held);
    if (this.latched.length === 0) this.format.release(sample);
    return sample;
  }

  /** `lagTicks` is how far the view is behind the input's clock. */
  commit(tick: number, lagTicks: number): void {
    const { format, changes } = this;
    const sample = this.peek();
    const press = this.latched.shift();
    const previous = changes.at(-1)?.codes;
    const lag = Math.min(
      format.maxLag,
      Math.max(0, Math.round((press ? tick - press.tick : lagTicks) * VIEW_LAG_STEPS)),
    );
    const lagHolds = !press && previous && Math.abs(lag - previous[format.lagIndex]) <= LAG_TOLERANCE;
    sample[format.lagIndex] = lagHolds ? previous[format.lagIndex] : lag;
    this.newestTick = tick;

    const differs = (code: number, index: number): boolean =>
      code !== previous![index] && !format.pressIndices.includes(index);
    if (!press && previous && !sample.some(differs)) return;
    if (changes.length === format.maxChanges)
      changes.splice(
        Math.max(
          0,
          changes.findIndex(({ codes }) => !format.hasPress(codes)),
        ),
        1,
      );
    changes.push({ tick, codes: sample.slice() });
  }

  /** What was sampled on that tick. Valid until the next call of any method. */
  at(tick: number): Int32Array {
    const { sample, format } = this;
    const change = this.changes.findLast((candidate) => candidate.tick <= tick);
    sample.set(change?.codes ?? format.atRest);
    if (change?.tick !== tick) format.release(sample);
    return sample;
  }

  /** The room has the inputs up to `ackedTick`, and has run those up to `ranTick`. */
  acknowledge(ackedTick: number, ranTick: number): void {
    this.ackedTick = Math.max(this.ackedTick, ackedTick);
    while (this.changes.length > 1 && this.changes[1].tick <= Math.min(this.ackedTick, ranTick) + 1)
      this.changes.shift();
  }

  write(writer: BitWriter): void {
    const { changes, format, ackedTick, newestTick } = this;
    let first = 0;
    while (first + 1 < changes.length && changes[first + 1].tick <= ackedTick + 1) first++;
    const count = newestTick > ackedTick ? changes.length - first : 0;
    writer.writeGolomb(count);
    if (count === 0) return;
    writer.write(newestTick, 16);
    for (let index = first; index < changes.length; index++) {
      writer.writeGolomb(newestTick - Math.max(changes[index].tick, ackedTick), 2);
      format.write(writer, changes[index].codes, index === first ? format.atRest : changes[index - 1].codes);
    }
  }
}
