import type { Layout } from '#core/sim';
import { expand16 } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import { RedundantReceiver } from './redundant.js';
import { MAX_TURN_BYTES } from './limits.js';
import { Link } from './link.js';
import { encodeOrder } from './orders.js';
import type { Order } from './orders.js';
import type { Replica } from './replica.js';
import { lockstepSettings, fragmentBytesOf } from './settings.js';
import type { LockstepSettings } from './settings.js';
import { FromRoom, isPin, TurnReader } from './turns.js';
import type { Turn } from './turns.js';

export interface LinkListener {
  setUp(setup: TurnReader['setup']): void;
  turn(turn: Turn): void;
  /** A packet has brought one or more turns. */
  arrived(nowMs: number): void;
}

/** A client's end of one connection. */
export class ClientLink extends Link {
  readonly padded = true;
  private readonly receiver = new RedundantReceiver(MAX_TURN_BYTES, (message) => this.take(message));
  private settings: LockstepSettings;
  private turns: TurnReader | undefined;
  private turnCount = 0;

  constructor(
    private readonly layout: Layout,
    private readonly replica: Replica,
    private readonly listener: LinkListener,
  ) {
    super('client');
    this.settings = lockstepSettings(layout.lockstep!);
  }

  get packetBytes(): number {
    return this.settings.packetBytes;
  }

  /** Before the setup has come, it is not known which orders the room lacks, and so none is sent. */
  send(order: Order): void {
    if (this.turns) this.sender.send(encodeOrder(order), fragmentBytesOf(this.settings));
  }

  override write(writer: BitWriter, endBit: number, counter: number): void {
    super.write(writer, endBit - 1, counter);
    const { shownTick } = this.replica;
    const reports = shownTick !== undefined && writer.bitLength + 16 < endBit;
    writer.writeFlag(reports);
    if (reports) writer.write(shownTick, 16);
  }

  read(reader: BitReader, _late: boolean, nowMs: number): void {
    const { replica, turnCount } = this;
    this.receiver.read(reader);
    if (this.turnCount > turnCount) this.listener.arrived(nowMs);
    if (reader.readFlag() && this.turns)
      replica.addHash(expand16(reader.read(16), replica.newestTick), reader.read(32));
  }

  message(kind: number, message: Uint8Array): void {
    if (kind === FromRoom.events) this.replica.addEvents(message);
    else this.replica.addRows(kind, message);
  }

  private take(message: Uint8Array): void {
    if (!this.turns) {
      this.turns = new TurnReader(this.layout, message);
      this.settings = this.turns.setup;
      this.listener.setUp(this.turns.setup);
    } else if (isPin(message)) this.replica.pin();
    else {
      this.turnCount++;
      this.listener.turn(this.turns.read(message));
    }
  }
}
