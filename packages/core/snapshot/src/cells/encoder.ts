// `match` and `player`, cell by cell. A client is sent each cell that has changed since it last acknowledged that
// cell's page, so a large grid costs what changes in it, and reaches a late joiner over as many packets as it takes.
import { maySee } from '#core/sim';
import type { WorldState } from '#core/sim';
import { bitsFor, writeCode } from '#core/wire';
import type { BitWriter } from '#core/wire';
import { CellMap, zeroIsApart } from './map.js';

const PAGE_CELLS = 32;

/** The published cells, and the publication in which each last changed. All clients share them. */
export class CellHistory {
  readonly map: CellMap;
  readonly cells: Int32Array;
  readonly cellChanged: Int32Array;
  readonly pageChanged: Int32Array;
  publication = 0;

  constructor(private readonly state: WorldState) {
    this.map = new CellMap(state.layout);
    this.cells = new Int32Array(this.map.cellCount);
    this.cellChanged = new Int32Array(this.map.cellCount);
    this.pageChanged = new Int32Array(Math.ceil(this.map.cellCount / PAGE_CELLS));
  }

  publish(publication: number): void {
    const { cells } = this;
    const current = this.state.cells;
    this.publication = publication;
    for (let cell = 0; cell < cells.length; cell++) {
      if (cells[cell] === current[cell]) continue;
      cells[cell] = current[cell];
      this.cellChanged[cell] = this.pageChanged[Math.floor(cell / PAGE_CELLS)] = publication;
    }
  }
}

export interface SentPages {
  publication: number;
  readonly pages: number[];
  pageCount: number;
}

export class CellEncoder {
  private readonly acked: Int32Array;
  /** Where the last packet ran out of room. Going on from there gives every page its turn. */
  private firstPage = 0;
  /** The cell after the one last written, or -1. */
  private nextCell = -1;

  constructor(
    private readonly history: CellHistory,
    private readonly player: number,
  ) {
    this.acked = new Int32Array(history.pageChanged.length);
  }

  /** Keeps to `endBit`, except that one page is always written. */
  write(writer: BitWriter, endBit: number, sent: SentPages): void {
    const { pageChanged, publication } = this.history;
    let complete = true;
    this.nextCell = -1;
    sent.pageCount = 0;
    for (let index = 0; index < pageChanged.length && complete; index++) {
      const page = (this.firstPage + index) % pageChanged.length;
      if (pageChanged[page] <= this.acked[page]) continue;
      const startBit = writer.bitLength;
      this.writePage(writer, page);
      if (writer.bitLength === startBit) {
        // Only hidden cells changed.
        this.acked[page] = publication;
      } else if (writer.bitLength <= endBit || sent.pageCount === 0) {
        sent.pages[sent.pageCount++] = page;
      } else {
        writer.truncate(startBit);
        this.firstPage = page;
        complete = false;
      }
    }
    writer.writeFlag(false);
    if (sent.pageCount > 0) writer.writeFlag(complete);
  }

  acknowledge({ publication, pages, pageCount }: SentPages): void {
    for (let index = 0; index < pageCount; index++)
      this.acked[pages[index]] = Math.max(this.acked[pages[index]], publication);
  }

  private writePage(writer: BitWriter, page: number): void {
    const { map, cells, cellChanged } = this.history;
    const end = Math.min((page + 1) * PAGE_CELLS, cells.length);
    for (let cell = page * PAGE_CELLS; cell < end; cell++) {
      if (cellChanged[cell] <= this.acked[page]) continue;
      const run = map.runOf(cell);
      if (!maySee(this.player, run.player, run.field)) continue;
      writer.writeFlag(true);
      if (this.nextCell < 0) writer.write(cell, bitsFor(cells.length - 1));
      else writer.writeGolomb((cell - this.nextCell + cells.length) % cells.length);
      this.nextCell = cell + 1;
      const scalar = run.field.cell;
      if (zeroIsApart(scalar)) writer.writeFlag(cells[cell] === 0);
      if (!zeroIsApart(scalar) || cells[cell] !== 0) writeCode(writer, scalar, cells[cell]);
    }
  }
}
