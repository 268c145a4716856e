// Commands ride the reliable channel. A seat's commands are counted from 0; each new connection begins with the room
// saying how many it has, and the client sends the rest. So none is lost or doubled by a rejoin, a move or a restore.
import { mapReferences } from '#core/sim';
import type { Frame, Layout, MessageValues, ReferenceKind, WorldState } from '#core/sim';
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
import { MAX_COMMAND_BYTES, MAX_COMMANDS_PER_TICK, MAX_WAITING_COMMANDS } from './limits.js';
import { undoReferenceAfter } from './references.js';
import type { Reference, ReferenceChecker, ReferenceResolver } from './references.js';
import { COMMAND_MESSAGE } from './terms.js';

/** The room reports its count again after this many, so that a client can forget them. */
const CONFIRM_EVERY_COMMANDS = 32;

interface ReceivedCommand {
  readonly type: number;
  readonly values: MessageValues;
  /** One for each reference in its values. */
  readonly witnesses: number[];
}

interface GivenCommand {
  readonly type: number;
  readonly values: MessageValues;
  /** One for each reference in its values. */
  references: readonly Reference[];
  message: Uint8Array;
}

/** Each witness is sent as its difference from the last of its kind, which is usually the same. */
const noWitnesses = (): Record<ReferenceKind, number> => ({ entityRef: 0, playerRef: 0 });

/** One seat's commands in the room. */
export class CommandQueue {
  private readonly waiting: ReceivedCommand[] = [];
  private outlet: Outlet | undefined;

  constructor(
    private readonly state: WorldState,
    private readonly references: ReferenceChecker,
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
    // A client that has just reconnected may have its limit of commands waiting here, and as many again in flight.
    if (this.waiting.length >= 2 * MAX_WAITING_COMMANDS) throw new MalformedError('too many commands are waiting');
    const reader = new BitReader(message);
    const type = reader.readUpTo(commands.length - 1);
    const witnesses: number[] = [];
    const last = noWitnesses();
    const values = mapReferences(commands[type], readValues(reader, commands[type]), (code, kind) => {
      witnesses.push((last[kind] += reader.readSigned()));
      return code;
    });
    this.waiting.push({ type, values, witnesses });
  }

  /** For a bot, which sees the world as it is. Past the limit its commands are dropped. */
  addNow(type: number, values: MessageValues): void {
    const { state, waiting } = this;
    const witnesses: number[] = [];
    mapReferences(state.layout.commands[type], values, (code, kind) =>
      witnesses.push(kind === 'entityRef' ? state.tick : this.references.memberIds[code]),
    );
    if (waiting.length < MAX_WAITING_COMMANDS) waiting.push({ type, values, witnesses });
  }

  fill(frame: Frame): void {
    const { state, player, waiting } = this;
    for (let count = 0; count < MAX_COMMANDS_PER_TICK && waiting.length > 0; count++) {
      const { type, values, witnesses } = waiting.shift()!;
      let next = 0;
      const check = (code: number, kind: ReferenceKind): number => this.references.check(kind, code, witnesses[next++]);
      frame.commands.push({ player, type, values: mapReferences(state.layout.commands[type], values, check) });
      if (++this.applied % CONFIRM_EVERY_COMMANDS === 0) this.report(this.applied);
    }
  }

  private report(count: number): void {
    const writer = new BitWriter(8);
    writer.writeGolomb(count);
    this.outlet?.send(COMMAND_MESSAGE, writer.bytes());
  }
}

/** A client's commands. Those that the room has applied are kept a while too, since a restore may undo them. */
export class CommandLog {
  private readonly commands: GivenCommand[] = [];
  /** The number of the first command; unknown until the room has first said where the seat stands. */
  private first: number | undefined;
  private confirmed = 0;
  private outlet: Outlet | undefined;
  /** The number of the next command for this connection; unknown until the room has said where the seat stands. */
  private next: number | undefined;

  constructor(private readonly layout: Layout) {}

  open(outlet: Outlet, forkTick: number): void {
    this.outlet = outlet;
    this.next = undefined;
    for (const command of this.commands) {
      const references = command.references.map((reference) => undoReferenceAfter(reference, forkTick));
      if (references.every((reference, index) => reference === command.references[index])) continue;
      command.references = references;
      command.message = this.encode(command);
    }
  }

  add(type: number, values: MessageValues, resolve: ReferenceResolver): void {
    if ((this.first ?? 0) + this.commands.length - this.confirmed >= MAX_WAITING_COMMANDS) {
      throw new RangeError(`${MAX_WAITING_COMMANDS} commands are already waiting for the room`);
    }
    const layout = this.layout.commands[type];
    const references: Reference[] = [];
    mapReferences(layout, values, (code, kind) => references.push(resolve(code, kind)));
    const message = this.encode({ type, values, references });
    if (message.length > MAX_COMMAND_BYTES)
      throw new RangeError(
        `"${layout.name}" takes ${message.length} bytes, and a command at most ${MAX_COMMAND_BYTES}`,
      );
    this.commands.push({ type, values, references, message });
  }

  /** Hands the connection no more than it can have on its way: a burst would overflow it, and the next one too. */
  send(): void {
    const { commands, outlet, first = 0 } = this;
    if (!outlet || this.next === undefined) return;
    while (this.next < first + commands.length && outlet.unacknowledgedBytes < STREAM_WINDOW_BYTES)
      outlet.send(COMMAND_MESSAGE, commands[this.next++ - first].message);
  }

  receiveCount(message: Uint8Array): void {
    const { commands } = this;
    const count = new BitReader(message).readGolomb();
    let first = this.first ?? count;
    if (this.next === undefined) {
      // Where the counts cannot be matched up, another page has used the seat or the log is too short.
      first = Math.min(count, Math.max(first, count - commands.length));
      this.next = this.confirmed = count;
    } else if (count > this.next) {
      throw new MalformedError('the room counts commands that were never sent');
    }
    this.confirmed = Math.max(this.confirmed, count);
    this.first = first + commands.splice(0, count - first - MAX_WAITING_COMMANDS).length;
  }

  private encode({ type, values, references }: Omit<GivenCommand, 'message'>): Uint8Array {
    const { commands } = this.layout;
    const writer = new BitWriter();
    let next = 0;
    writer.write(type, bitsFor(commands.length - 1));
    writeValues(
      writer,
      commands[type],
      mapReferences(commands[type], values, () => references[next++].code),
    );
    const last = noWitnesses();
    for (const { kind, code, witness } of references) {
      if (code === 0) continue;
      writer.writeSigned(witness - last[kind]);
      last[kind] = witness;
    }
    return writer.bytes();
  }
}
