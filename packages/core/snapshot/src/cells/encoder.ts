// `match` and `player`, cell by cell. A client is sent each cell that has changed since it last acknowledged that
// cell's page, so a large grid costs what changes in it, and reaches a late joiner over as many packets as it takes.
import { maySee } from '#core/sim';
import type { WorldState } from '#core/sim';
import { bitsFor, readSet, writeCode, writeSet } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { CellMap, zeroIsApart } from './map.js';
import type { CellRun } from './map.js';

const PAGE_CELLS = 32;
/** In place of an acknowledged publication: the client may have anything in that page, and is sent all of it. */
const UNKNOWN = -1;
/** While a client loads the rows, changes go first, in up to this share of the space. */
const CHANGES_SHARE = 0.75;

const pageOf = (cell: number): number => Math.floor(cell / PAGE_CELLS);

/** The published cells, and the publication in which each last changed. All clients share them. */
export class CellHistory {
  readonly map: CellMap;
  readonly cells: Int32Array;
  readonly cellChanged: Int32Array;
  readonly pageChanged: Int32Array;
  readonly textPages: readonly number[];
  publication = 0;

  constructor(readonly state: WorldState) {
    this.map = new CellMap(state.layout);
    this.cells = new Int32Array(this.map.cellCount);
    this.cellChanged = new Int32Array(this.map.cellCount);
    this.pageChanged = new Int32Array(Math.ceil(this.map.cellCount / PAGE_CELLS));
    this.textPages = this.pagesWhere(({ field }) => field.shape === 'text');
  }

  publish(publication: number): void {
    const { cells } = this;
    const current = this.state.cells;
    this.publication = publication;
    for (let cell = 0; cell < cells.length; cell++) {
      if (cells[cell] === current[cell]) continue;
      cells[cell] = current[cell];
      this.cellChanged[cell] = this.pageChanged[pageOf(cell)] = publication;
    }
  }

  pagesWhere(test: (run: CellRun) => boolean): number[] {
    const pages = new Set<number>();
    for (const { field, first } of this.map.runs.filter(test)) {
      for (let page = pageOf(first); page <= pageOf(first + field.cellCount - 1); page++) pages.add(page);
    }
    return [...pages];
  }
}

export interface SentPages {
  publication: number;
  readonly pages: number[];
  pageCount: number;
}

export class CellEncoder {
  /** By page: the newest publication that the client is known to have; 0 while it has only zeros. */
  private readonly acked: Int32Array;
  /** When a page last became `UNKNOWN`. Acks of earlier packets say nothing of such a page. */
  private unknownSince = 0;
  /** The publication of the first packet. A cell that has been zero since then was never sent as anything else. */
  private firstPublication = 0;
  /** The pages that had values at the first packet, and that the client has yet to acknowledge. */
  private readonly unloaded = new Set<number>();
  /**
   * For changes and for loading: where the last packet ran out of space. Going on from there gives every page its turn.
   */
  private readonly firstPages = [0, 0];
  /** The cell after the one last written, or -1. */
  private nextCell = -1;

  constructor(
    private readonly history: CellHistory,
    private readonly player: number,
  ) {
    this.acked = new Int32Array(history.pageChanged.length);
  }

  /** Keeps to `endBit`, except that one page of changes and one of loading are always written. */
  write(writer: BitWriter, endBit: number, sent: SentPages): void {
    if (this.firstPublication === 0) this.begin();
    const loading = this.unloaded.size > 0;
    this.nextCell = -1;
    sent.pageCount = 0;
    let complete = this.writePages(
      writer,
      endBit - (loading ? (endBit - writer.bitLength) * (1 - CHANGES_SHARE) : 0),
      sent,
      false,
    );
    if (loading) complete = this.writePages(writer, endBit, sent, true) && complete;
    writer.writeFlag(false);
    if (sent.pageCount > 0) writer.writeFlag(complete);
    if (complete) return;
    writer.writeFlag(this.unloaded.size === 0);
    writer.writeFlag(!this.lacksText(sent));
  }

  acknowledge({ publication, pages, pageCount }: SentPages): void {
    for (let index = 0; index < pageCount; index++) {
      if (this.acked[pages[index]] !== UNKNOWN || publication >= this.unknownSince)
        this.markAcked(pages[index], publication);
    }
  }

  /** A new teammate's `teamOnly` cells are sent, and a former one's are sent as zeros. */
  followTeams(players: readonly number[]): void {
    const pages = this.history.pagesWhere(
      ({ field, player }) => field.visibility === 'team' && players.includes(player),
    );
    for (const page of pages) this.acked[page] = UNKNOWN;
    if (pages.length > 0) this.unknownSince = this.history.publication;
  }

  /** For a move: the pages in which the client may lack something. */
  save(writer: BitWriter): void {
    const { acked } = this;
    writeSet(writer, acked.length, (page) => this.hasChangeAfter(page, acked[page]));
  }

  /** Call it just after the first publication. */
  restore(reader: BitReader): void {
    this.acked.fill((this.firstPublication = this.history.publication));
    for (const page of readSet(reader, this.acked.length)) this.acked[page] = UNKNOWN;
  }

  private begin(): void {
    const { pageChanged, publication } = this.history;
    this.firstPublication = publication;
    for (let page = 0; page < pageChanged.length; page++) if (pageChanged[page] > 0) this.unloaded.add(page);
  }

  /** Writes the pages that are only being loaded, or else the others. Returns whether all of them fitted. */
  private writePages(writer: BitWriter, endBit: number, sent: SentPages, loading: boolean): boolean {
    const { pageChanged, publication } = this.history;
    const { acked, unloaded, firstPublication } = this;
    const firstPage = this.firstPages[Number(loading)];
    const earlierCount = sent.pageCount;
    for (let index = 0; index < pageChanged.length; index++) {
      const page = (firstPage + index) % pageChanged.length;
      if (pageChanged[page] <= acked[page]) continue;
      if (loading !== (unloaded.has(page) && !this.hasChangeAfter(page, firstPublication))) continue;
      const { nextCell } = this;
      const startBit = writer.bitLength;
      this.writePage(writer, page);
      if (writer.bitLength === startBit) {
        // Only hidden cells changed.
        this.markAcked(page, publication);
      } else if (writer.bitLength <= endBit || sent.pageCount === earlierCount) {
        sent.pages[sent.pageCount++] = page;
      } else {
        writer.truncate(startBit);
        this.nextCell = nextCell;
        this.firstPages[Number(loading)] = page;
        return false;
      }
    }
    return true;
  }

  private writePage(writer: BitWriter, page: number): void {
    const { map, cells } = this.history;
    const end = Math.min((page + 1) * PAGE_CELLS, cells.length);
    for (let cell = page * PAGE_CELLS; cell < end; cell++) {
      if (!this.isNewAfter(cell, this.acked[page])) continue;
      writer.writeFlag(true);
      if (this.nextCell < 0) writer.write(cell, bitsFor(cells.length - 1));
      else writer.writeGolomb((cell - this.nextCell + cells.length) % cells.length);
      this.nextCell = cell + 1;
      const run = map.runOf(cell);
      const scalar = run.field.cell;
      const code = this.maySee(run) ? cells[cell] : 0;
      if (zeroIsApart(scalar)) writer.writeFlag(code === 0);
      if (!zeroIsApart(scalar) || code !== 0) writeCode(writer, scalar, code);
    }
  }

  /** Whether a client that has the cell as of that publication is to be sent it. */
  private isNewAfter(cell: number, publication: number): boolean {
    const { map, cells, cellChanged } = this.history;
    if (cellChanged[cell] <= publication) return false;
    // Naming such a zero would tell a newcomer which cells their seat's last occupant had used.
    if (publication === 0 && cells[cell] === 0 && cellChanged[cell] <= this.firstPublication) return false;
    const run = map.runOf(cell);
    return this.maySee(run) || (publication === UNKNOWN && run.field.visibility === 'team');
  }

  private maySee({ player, field }: CellRun): boolean {
    return maySee(this.player, player, field, this.history.state.areTeammates(this.player, player));
  }

  private hasChangeAfter(page: number, publication: number): boolean {
    const { pageChanged, cells } = this.history;
    if (pageChanged[page] <= publication) return false;
    const end = Math.min((page + 1) * PAGE_CELLS, cells.length);
    for (let cell = page * PAGE_CELLS; cell < end; cell++) if (this.isNewAfter(cell, publication)) return true;
    return false;
  }

  /** Whether the client may have only a part of some text once it has read this packet. */
  private lacksText({ pages, pageCount }: SentPages): boolean {
    const isSent = (page: number): boolean => pages.lastIndexOf(page, pageCount - 1) >= 0;
    return this.history.textPages.some((page) => this.hasChangeAfter(page, this.acked[page]) && !isSent(page));
  }

  private markAcked(page: number, publication: number): void {
    this.acked[page] = Math.max(this.acked[page], publication);
    this.unloaded.delete(page);
  }
}
