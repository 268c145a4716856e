// A client's own run of the match. A desync spreads as the world runs on, so a repair works on a fixed tick: both ends
// pin one, the client gets the rows that differ on that tick, and it runs again from there.
import { Frame, RulesFault, Stepper } from '#core/sim';
import type { EmittedEvent, Game } from '#core/sim';
import { readMissedEvents } from '#core/snapshot';
import type { MissedEvents, Outlet, SyncContext } from '#core/snapshot';
import { BitReader, concatenate, MalformedError } from '#core/wire';
import { ResyncTable, applyRows, tickOfRows } from './resync-table.js';
import { MAX_BEHIND_SECONDS } from './limits.js';
import type { Pictures } from './pictures.js';
import { FromClient, FromRoom } from './turns.js';
import type { Setup, Turn } from './turns.js';

const NOTHING = new Uint8Array(0);

/** A request for the state, of which one is open at a time. */
interface Request {
  readonly kind: typeof FromClient.load | typeof FromClient.repair;
  readonly parts: Uint8Array[];
  /** The answer, once it is whole. */
  rows?: Uint8Array;
  /** What the room sent ahead of the rows of a load. */
  missed?: MissedEvents;
  pinTick?: number;
  /** The client's own world at the pin. */
  pinned?: ResyncTable;
}

export class Replica {
  /** The last tick whose turn has arrived. */
  newestTick = 0;
  /** The last tick run; undefined while there is no world to go on from. */
  tick: number | undefined;
  private stepper: Stepper | undefined;
  private game: Game | undefined;
  private readonly frame: Frame;
  /** Up to `newestTick`: those still to run, and those that the open request may need again. */
  private readonly turns: Turn[] = [];
  /** The room's hashes of its world, by tick. */
  private readonly hashes = new Map<number, number>();
  /** Where the last connection's turns end and this one's begin, until the world has got there. */
  private seam: Pick<Setup, 'tick' | 'hash'> | undefined;
  private outlet: Outlet | undefined;
  private request: Request | undefined;

  constructor(
    private readonly context: SyncContext,
    private readonly pictures: Pictures,
  ) {
    this.frame = new Frame(context.layout);
  }

  private get ticksBehind(): number {
    return this.newestTick - (this.tick ?? this.newestTick);
  }

  /** Whether the present connection's setup has come. */
  get connected(): boolean {
    return this.outlet !== undefined;
  }

  /** The room need keep no events up to this tick. A client without the rules has no use for any. */
  get shownTick(): number | undefined {
    if (!this.connected) return undefined;
    return this.context.game ? (this.seam ? undefined : this.tick) : this.newestTick;
  }

  /** For each new connection. `forkTick` is Infinity unless the match was restored. */
  undoAfter(forkTick: number): void {
    this.outlet = this.request = undefined;
    if (forkTick >= this.newestTick) return;
    this.abandon();
    this.pictures.undoAfter(forkTick);
  }

  /** A new connection's turns follow `tick`. If none was missed, as in a move, the world goes on with no load. */
  connect(outlet: Outlet, { tick, hash }: Pick<Setup, 'tick' | 'hash'>): void {
    if (tick !== this.newestTick) this.abandon();
    this.seam = this.tick === undefined ? undefined : { tick, hash };
    this.newestTick = tick;
    this.outlet = outlet;
    this.request = undefined;
  }

  addTurn(turn: Turn): void {
    this.newestTick++;
    this.turns.push(turn);
    if (this.ticksBehind > MAX_BEHIND_SECONDS * this.context.layout.tickRate) this.abandon();
  }

  addHash(tick: number, hash: number): void {
    if (this.tick !== undefined && tick > this.tick && tick <= this.newestTick) this.hashes.set(tick, hash);
  }

  pin(): void {
    if (this.request?.kind === FromClient.repair) this.request.pinTick = this.newestTick;
  }

  addEvents(message: Uint8Array): void {
    if (this.request?.kind !== FromClient.load) return;
    this.request.missed = readMissedEvents(new BitReader(message), this.context.layout, this.pictures.eventPosition);
  }

  addRows(kind: number, bytes: Uint8Array): void {
    if (!this.request) return;
    this.request.parts.push(bytes.slice());
    if (kind !== FromRoom.lastRows) return;
    const rows = concatenate(this.request.parts);
    if (tickOfRows(rows) < this.newestTick - this.turns.length)
      throw new MalformedError('the rows are older than the turns that are kept');
    this.request.rows = rows;
  }

  /** Loads or repairs the world, as far as can be done now. */
  resync(): void {
    if (this.game !== this.context.game) {
      this.game = this.context.game;
      this.stepper = this.game && new Stepper(this.game, { seed: 0 });
      this.abandon();
    }
    this.checkSeam();
    const { kind, rows, pinned, missed } = this.request ?? {};
    // Rows travel apart from turns, and may overtake them.
    if (rows && tickOfRows(rows) <= this.newestTick) this.repair(rows, pinned, missed);
    else if (kind === FromClient.repair && !pinned && this.tick === undefined) this.request = undefined;
    if (this.stepper && this.tick === undefined) this.ask(FromClient.load);
    if (!this.request) this.turns.splice(0, this.turns.length - this.ticksBehind);
    this.sendDigests();
  }

  /** Runs and shows the next tick, whose turn must have arrived. */
  step(): void {
    const stepper = this.stepper!;
    const events = this.run(stepper);
    const hash = this.hashes.get(this.tick!);
    this.hashes.delete(this.tick!);
    if (!events || (hash !== undefined && hash !== stepper.hash())) this.ask(FromClient.repair);
    this.sendDigests();
    this.pictures.show(stepper.state, events ?? []);
    this.checkSeam();
  }

  /** A restored room may have a different world on the same tick. */
  private checkSeam(): void {
    const { seam } = this;
    if (!seam || seam.tick !== this.tick) return;
    this.seam = undefined;
    if (seam.hash !== this.stepper!.hash()) this.abandon();
  }

  /** Returns undefined if the rules threw. They did not in the room, so this world has desynced. */
  private run(stepper: Stepper): readonly EmittedEvent[] | undefined {
    const { frame } = this;
    const { seatChanges, serverCommands, commands } = this.turns.at(this.tick! - this.newestTick)!;
    frame.clear();
    frame.seatChanges.push(...seatChanges);
    frame.serverCommands.push(...serverCommands);
    frame.commands.push(...commands);
    this.tick!++;
    try {
      stepper.step(frame);
      return stepper.events;
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
    }
  }

  private ask(kind: Request['kind']): void {
    if (this.request || !this.outlet) return;
    this.request = { kind, parts: [] };
    this.outlet.send(kind, NOTHING);
  }

  private sendDigests(): void {
    const { request, tick } = this;
    if (!request || request.pinned || tick === undefined || tick !== request.pinTick) return;
    request.pinned = new ResyncTable(this.stepper!.state, tick);
    this.outlet!.send(FromClient.digests, request.pinned.digests());
  }

  private repair(rows: Uint8Array, pinned: ResyncTable | undefined, missed: MissedEvents | undefined): void {
    const stepper = this.stepper!;
    const shownTick = this.tick;
    this.request = undefined;
    try {
      stepper.adopt(applyRows(pinned ?? new ResyncTable(stepper.state, 0), rows));
    } catch (error) {
      // A desynced row had the same digest as the correct one, or the bytes are malformed.
      if (error instanceof MalformedError) return this.abandon();
      throw error;
    }
    this.tick = stepper.state.tick;
    if (shownTick !== undefined) {
      while (this.tick < shownTick) this.run(stepper);
      this.context.stats.corrections++;
    }
    this.pictures.show(stepper.state, [], missed);
  }

  private abandon(): void {
    this.tick = this.seam = undefined;
    this.hashes.clear();
  }
}
