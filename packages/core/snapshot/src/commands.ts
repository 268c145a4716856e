// Commands ride the reliable channel. A seat's commands are counted from 0; each new connection begins with the room
// saying how many it has, and the client sends the rest. So none is lost or doubled by a rejoin, a move or a restore.
import { mapEntities } from '#core/sim';
import type { Frame, Layout, MessageValues, WorldState } from '#core/sim';
import {
  BitReader,
  bitsFor,
  BitWriter,
  MalformedError,
  readValues,
  STREAM_WINDOW_BYTES,
  writeValues,
} from '#core/wire';
import type { Outlet } from './contract.js';
import { GENERATION_BITS, GENERATION_MASK } from './entities/format.js';
import { MAX_COMMAND_BYTES, MAX_COMMANDS_PER_TICK, MAX_WAITING_COMMANDS } from './limits.js';

/** From a client, a command. From the room, a count of them. */
export const COMMAND_MESSAGE = 1;

/** The room reports its count again after this many, so that a client can forget them. */
const CONFIRM_EVERY_COMMANDS = 32;

interface ReceivedCommand {
  readonly type: number;
  readonly values: MessageValues;
  /** Of each entity that it names: the slot may have a new occupant by the time it takes effect. */
  readonly generations: number[];
}

/** One seat's commands in the room. */
export class CommandQueue {
  private readonly waiting: ReceivedCommand[] = [];
  private outlet: Outlet | undefined;

  constructor(
    private readonly state: WorldState,
    private readonly player: number,
    private applied: number,
  ) {}

  open(outlet: Outlet): void {
    this.outlet = outlet;
    this.report(this.applied + this.waiting.length);
  }

  close(outlet: Outlet): void {
    if (this.outlet === outlet) this.outlet = undefined;
  }

  receive(message: Uint8Array): void {
    const { commands } = this.state.layout;
    if (commands.length === 0) throw new MalformedError('this game has no commands');
    // A client that has just reconnected may have a full allowance here and another on its way.
    if (this.waiting.length >= 2 * MAX_WAITING_COMMANDS) throw new MalformedError('too many commands are waiting');
    const reader = new BitReader(message);
    const type = reader.readUpTo(commands.length - 1);
    const generations: number[] = [];
    const values = mapEntities(commands[type], readValues(reader, commands[type]), (entity) => {
      generations.push(reader.read(GENERATION_BITS));
      return entity;
    });
    this.waiting.push({ type, values, generations });
  }

  fill(frame: Frame): void {
    const { state, player, waiting } = this;
    for (let count = 0; count < MAX_COMMANDS_PER_TICK && waiting.length > 0; count++) {
      const { type, values, generations } = waiting.shift()!;
      const stillThere = (entity: number): number =>
        (state.generation[entity] & GENERATION_MASK) === generations.shift() ? entity : 0;
      frame.commands.push({ player, type, values: mapEntities(state.layout.commands[type], values, stillThere) });
      if (++this.applied % CONFIRM_EVERY_COMMANDS === 0) this.report(this.applied);
    }
  }

  private report(count: number): void {
    const writer = new BitWriter(8);
    writer.writeGolomb(count);
    this.outlet?.send(COMMAND_MESSAGE, writer.bytes());
  }
}

/** The room's number and generation for an entity that a client has seen. */
export type EntityResolver = (entity: number) => { readonly slot: number; readonly generation: number };

/** A client's commands. Those that the room has applied are kept a while too, since a restore may undo them. */
export class CommandLog {
  private readonly messages: Uint8Array[] = [];
  /** The number of the first message; unknown until the room has first said where the seat stands. */
  private first: number | undefined;
  private confirmed = 0;
  private outlet: Outlet | undefined;
  /** The number of the next message for this connection; unknown until the room has said where the seat stands. */
  private next: number | undefined;

  constructor(private readonly layout: Layout) {}

  open(outlet: Outlet): void {
    this.outlet = outlet;
    this.next = undefined;
  }

  add(type: number, values: MessageValues, resolve: EntityResolver): void {
    if ((this.first ?? 0) + this.messages.length - this.confirmed >= MAX_WAITING_COMMANDS) {
      throw new RangeError(`${MAX_WAITING_COMMANDS} commands are already waiting for the room`);
    }
    const layout = this.layout.commands[type];
    const generations: number[] = [];
    const resolved = mapEntities(layout, values, (entity) => {
      const { slot, generation } = resolve(entity);
      if (slot !== 0) generations.push(generation);
      return slot;
    });
    const writer = new BitWriter();
    writer.write(type, bitsFor(this.layout.commands.length - 1));
    writeValues(writer, layout, resolved);
    for (const generation of generations) writer.write(generation, GENERATION_BITS);
    if (writer.byteLength > MAX_COMMAND_BYTES)
      throw new RangeError(
        `"${layout.name}" takes ${writer.byteLength} bytes, and a command at most ${MAX_COMMAND_BYTES}`,
      );
    this.messages.push(writer.bytes());
  }

  /** Hands the connection no more than it can have on its way: a burst would overflow it, and the next one too. */
  send(): void {
    const { messages, outlet, first = 0 } = this;
    if (!outlet || this.next === undefined) return;
    while (this.next < first + messages.length && outlet.unacknowledgedBytes < STREAM_WINDOW_BYTES)
      outlet.send(COMMAND_MESSAGE, messages[this.next++ - first]);
  }

  receiveCount(message: Uint8Array): void {
    const { messages } = this;
    const count = new BitReader(message).readGolomb();
    let first = this.first ?? count;
    if (this.next === undefined) {
      // Where the counts cannot be matched up, another page has used the seat or the log is too short.
      first = Math.min(count, Math.max(first, count - messages.length));
      this.next = this.confirmed = count;
    } else if (count > this.next) {
      throw new MalformedError('the room counts commands that were never sent');
    }
    this.confirmed = Math.max(this.confirmed, count);
    this.first = first + messages.splice(0, count - first - MAX_WAITING_COMMANDS).length;
  }
}
