import type { WorldState } from '#core/sim';
import type { EventBacklog, Outlet } from '#core/snapshot';
import { expand16, MalformedError, sealingBytes, STREAM_WINDOW_BYTES } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { RedundantReceiver } from './redundant.js';
import { ResyncTable, diffRows } from './resync-table.js';
import { MAX_BACKLOG_FRAGMENTS, MAX_ORDER_BYTES, MIN_STATE_GAP_MS } from './limits.js';
import { Link } from './link.js';
import { Loading } from './loading.js';
import { ORDER_HEADER_BYTES } from './orders.js';
import { fragmentBytesOf } from './settings.js';
import type { LockstepSettings } from './settings.js';
import { FromClient, FromRoom, PIN } from './turns.js';

/** What a room's links share. */
export interface LinkSource {
  readonly state: WorldState;
  readonly settings: LockstepSettings;
  /** Of the present tick. */
  readonly hash: number;
  /** Throws a MalformedError for a bad order. */
  takeOrder(from: RoomLink, message: Uint8Array): void;
}

const HASH_BITS = 16 + 32;
/** Only this many packets' worth of rows are in the reliable stream at once, so that chat does not wait for all. */
const ROWS_AHEAD_PACKETS = 16;
const ROWS_MESSAGE_PACKETS = 4;

/** The room's end of one connection. */
export class RoomLink extends Link {
  private readonly receiver = new RedundantReceiver(ORDER_HEADER_BYTES + MAX_ORDER_BYTES, (order) =>
    this.source.takeOrder(this, order),
  );
  private loading: Loading | undefined;
  private asked: number | undefined;
  private answeredAtMs = -Infinity;
  /** The world as it was at the last pin, until the client's digests of it come. */
  private pinned: ResyncTable | undefined;
  private unsentRows: Uint8Array | undefined;

  constructor(
    private readonly source: LinkSource,
    readonly player: number,
    private readonly outlet: Outlet,
    private readonly backlog: EventBacklog,
  ) {
    super('room');
    this.loading = new Loading(source.settings, outlet.rttMs);
  }

  get packetBytes(): number {
    return (this.loading ?? this.source.settings).packetBytes;
  }

  get padded(): boolean {
    return !this.loading;
  }

  send(turn: Uint8Array): void {
    if (this.sender.backlog >= MAX_BACKLOG_FRAGMENTS) this.outlet.overflowed = true;
    else this.sender.send(turn, fragmentBytesOf(this.source.settings));
  }

  /** Between ticks, before each packet. */
  prepare(nowMs: number): void {
    if (!this.unsentRows && this.outlet.unacknowledgedBytes === 0 && this.loading?.drained) this.loading = undefined;
    if (this.asked && !this.unsentRows && nowMs - this.answeredAtMs >= MIN_STATE_GAP_MS) this.answer(nowMs);

    const { packetBytes } = this.source.settings;
    const aheadBytes = this.loading ? STREAM_WINDOW_BYTES : ROWS_AHEAD_PACKETS * packetBytes;
    while (this.unsentRows && this.outlet.unacknowledgedBytes < aheadBytes) {
      const rows = this.unsentRows.subarray(0, ROWS_MESSAGE_PACKETS * packetBytes);
      this.unsentRows = rows.length < this.unsentRows.length ? this.unsentRows.subarray(rows.length) : undefined;
      this.outlet.send(this.unsentRows ? FromRoom.rows : FromRoom.lastRows, rows);
    }
  }

  private answer(nowMs: number): void {
    const table = new ResyncTable(this.source.state, this.source.state.tick);
    if (this.asked === FromClient.load) {
      const { layout, tick } = this.source.state;
      if (layout.events.length > 0) this.outlet.send(FromRoom.events, this.backlog.toMessage(tick));
      this.unsentRows = diffRows(table, new Uint8Array());
      this.loading ??= new Loading(this.source.settings, this.outlet.rttMs);
    } else this.send(PIN);
    this.pinned = this.unsentRows ? undefined : table;
    this.asked = undefined;
    this.answeredAtMs = nowMs;
  }

  override write(writer: BitWriter, endBit: number, counter: number): void {
    super.write(writer, endBit - 1, counter);
    const hashFits = writer.bitLength + HASH_BITS < endBit;
    writer.writeFlag(hashFits);
    if (hashFits) {
      writer.write(this.source.state.tick, 16);
      writer.write(this.source.hash, 32);
    }
    this.loading?.sent(counter, writer.byteLength + sealingBytes('room'));
  }

  override onAck(counter: number, received: boolean): void {
    super.onAck(counter, received);
    this.loading?.onAck(counter, received);
  }

  read(reader: BitReader): void {
    this.receiver.read(reader);
    const { backlog } = this;
    const { tick } = this.source.state;
    const shownTick = reader.readFlag() ? expand16(reader.read(16), tick) : 0;
    // A client that is very far behind seems to be ahead.
    if (shownTick > tick) return;
    while (backlog.entries[0]?.event.tick <= shownTick) backlog.confirmFirst();
  }

  message(kind: number, message: Uint8Array): void {
    if (kind !== FromClient.digests) this.asked = kind;
    else if (!this.pinned) throw new MalformedError('digests came that were not asked for');
    else {
      this.unsentRows = diffRows(this.pinned, message);
      this.pinned = undefined;
    }
  }
}
