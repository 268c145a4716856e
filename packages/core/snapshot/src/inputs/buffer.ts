import { VIEW_LAG_STEPS } from '#core/sim';
import { expand16, MalformedError, readCode } from '#core/wire';
import type { BitReader } from '#core/wire';
import { MAX_LATE_PRESSES } from '../limits.js';
import type { InputChange, InputFormat } from './format.js';

/** One connection's inputs in the room. Each is for a named tick, so sending them faster gains nothing. */
export class InputBuffer {
  /** The last tick for which an input has come; 0 before the first. */
  newestTick = 0;
  /** The input to apply, as `take` left it. */
  readonly current: Int32Array;
  private readonly width: number;
  /** The inputs of coming ticks, at `tick % maxLeadTicks`. */
  private readonly coming: Int32Array;
  /** Stands in for an input that has not come. */
  private readonly latest: Int32Array;
  private latestArrivalTick = 0;
  private readonly latePresses: InputChange[] = [];

  constructor(
    private readonly format: InputFormat,
    private readonly holdTicks: number,
  ) {
    this.width = format.atRest.length;
    this.current = format.atRest.slice();
    this.latest = format.atRest.slice();
    this.coming = new Int32Array(format.maxLeadTicks * this.width);
  }

  /** `tick` is the last one that the match has run. */
  read(reader: BitReader, tick: number): void {
    const { format } = this;
    const { scratch } = format;
    const count = reader.readGolomb(0, format.maxChanges);
    if (count === 0) return;
    const lastTick = expand16(reader.read(16), tick);
    for (let index = 0; index < count; index++) {
      const change = (scratch[index] ??= { tick: 0, codes: format.atRest.slice() });
      change.tick = lastTick - reader.readGolomb(2, Math.max(0, lastTick));
      if (index > 0 && change.tick <= scratch[index - 1].tick) throw new MalformedError('inputs are out of order');
      readCodes(reader, format, change.codes, index === 0 ? format.atRest : scratch[index - 1].codes);
    }
    if (lastTick <= this.newestTick || lastTick > tick + format.maxLeadTicks) return;

    // A packet repeats all that is unacknowledged, most of which has been scheduled already.
    let first = count - 1;
    while (first > 0 && scratch[first].tick > this.newestTick) first--;
    for (let index = first; index < count; index++) {
      const change = scratch[index];
      if (change.tick > this.newestTick && change.tick <= tick) this.keepIfPressed(change.codes, change.tick);
      const from = Math.max(this.newestTick + 1, tick + 1, index === 0 ? 0 : change.tick);
      this.schedule(change, from, index + 1 < count ? scratch[index + 1].tick - 1 : lastTick);
    }
    copy(scratch[count - 1].codes, this.latest, 0);
    format.release(this.latest);
    this.latestArrivalTick = tick;
    this.newestTick = lastTick;
  }

  /** Sets `current` for this tick. Returns whether its own input had come. */
  take(tick: number): boolean {
    const { format, current, width } = this;
    const onTime = tick <= this.newestTick;
    const offset = (tick % format.maxLeadTicks) * width;
    if (onTime) for (let index = 0; index < width; index++) current[index] = this.coming[offset + index];
    else current.set(tick - this.latestArrivalTick <= this.holdTicks ? this.latest : format.atRest);

    // A late press takes this tick, with the aim and the view that went with it.
    const late = this.latePresses.length > 0 && this.latePresses.shift();
    if (late) {
      this.keepIfPressed(current, tick);
      current.set(late.codes);
      current[format.lagIndex] = Math.min(
        format.maxLag,
        late.codes[format.lagIndex] + (tick - late.tick) * VIEW_LAG_STEPS,
      );
    }
    return onTime;
  }

  private schedule(change: InputChange, fromTick: number, toTick: number): void {
    for (let tick = fromTick; tick <= toTick; tick++) {
      const offset = (tick % this.format.maxLeadTicks) * this.width;
      copy(change.codes, this.coming, offset);
      if (tick !== change.tick) this.format.release(this.coming, offset);
    }
  }

  private keepIfPressed(codes: Int32Array, tick: number): void {
    if (this.format.hasPress(codes) && this.latePresses.length < MAX_LATE_PRESSES)
      this.latePresses.push({ tick, codes: codes.slice() });
  }
}

/** Reads what `InputFormat.write` wrote. A field of more than one bit has a flag that says whether it changed. */
function readCodes(reader: BitReader, { scalars }: InputFormat, codes: Int32Array, previous: Int32Array): void {
  for (let index = 0; index < scalars.length; index++) {
    const scalar = scalars[index];
    const isFlagged = scalar.maxCode - scalar.minCode > 1;
    codes[index] = isFlagged && !reader.readFlag() ? previous[index] : readCode(reader, scalar);
  }
}

/** For so few numbers, `set` costs several times as much. */
function copy(codes: Int32Array, into: Int32Array, offset: number): void {
  for (let index = 0; index < codes.length; index++) into[offset + index] = codes[index];
}
