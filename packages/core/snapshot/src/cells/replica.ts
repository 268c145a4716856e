import type { Layout, RowField, WorldState } from '#core/sim';
import { MalformedError, readCode } from '#core/wire';
import type { BitReader } from '#core/wire';
import type { Meter } from '../meter.js';
import { CellMap, zeroIsApart } from './map.js';

/** A client's copy of `match` and `player`. */
export class CellReplica {
  /** Rises whenever what `copyTo` gives has changed. */
  version = 0;
  /** Whether the last snapshot left nothing outstanding. */
  complete = false;
  private readonly map: CellMap;
  private readonly received: Int32Array;
  /** The same, but for texts: half of one was never a value, so they wait until no text is outstanding. */
  private readonly shown: Int32Array;
  private textsPending = false;
  private restarting = false;

  constructor(layout: Layout) {
    this.map = new CellMap(layout);
    this.received = new Int32Array(this.map.cellCount);
    this.shown = new Int32Array(this.map.cellCount);
  }

  /** A connection that starts afresh sends every cell that is not zero. The old values stay on show until it has. */
  restart(): void {
    this.received.fill(0);
    this.restarting = true;
  }

  read(reader: BitReader, meter?: Meter): void {
    const { map, received, shown } = this;
    let cell = -1;
    while (reader.readFlag()) {
      cell = cell < 0 ? reader.readUpTo(map.cellCount - 1) : (cell + 1 + reader.readGolomb()) % map.cellCount;
      if (map.cellCount === 0) throw new MalformedError('this game has no cells');
      const { field, player } = map.runOf(cell);
      received[cell] = zeroIsApart(field.cell) && reader.readFlag() ? 0 : readCode(reader, field.cell);
      meter?.charge(reader, `${player === 0 ? 'match' : 'player'}.${field.name}`);
      if (received[cell] === shown[cell]) continue;
      if (field.shape === 'text') {
        this.textsPending = true;
      } else {
        shown[cell] = received[cell];
        this.version++;
      }
    }
    this.complete = cell < 0 || reader.readFlag();
    const loaded = this.complete || reader.readFlag();
    const textsWhole = this.complete || reader.readFlag();
    if (loaded && this.restarting) {
      this.show((shape) => shape !== 'text');
      this.restarting = false;
      this.textsPending = true;
    }
    if (textsWhole && this.textsPending) {
      this.show((shape) => shape === 'text');
      this.textsPending = false;
    }
  }

  copyTo(state: WorldState): void {
    state.cells.set(this.shown);
    state.expandCells();
  }

  private show(isShown: (shape: RowField['shape']) => boolean): void {
    for (const { field, first } of this.map.runs) {
      if (isShown(field.shape)) this.shown.set(this.received.subarray(first, first + field.cellCount), first);
    }
    this.version++;
  }
}
