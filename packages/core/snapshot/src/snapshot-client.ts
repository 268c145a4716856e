import { isPredicted, RulesFault } from '#core/sim';
import type { MessageValues, ReferenceKind } from '#core/sim';
import { BitReader, expand16, MalformedError, MAX_DATAGRAM_BYTES } from '#core/wire';
import type { BitWriter, Body } from '#core/wire';
import { CellReplica } from './cells/replica.js';
import { DrawClock, InputClock } from './clocks.js';
import { CommandLog } from './commands.js';
import type { ClientSync, Outlet, Picture, SyncContext } from './contract.js';
import { EntityReplica } from './entities/replica.js';
import { EventInbox } from './event-inbox.js';
import { InputFormat } from './inputs/format.js';
import { InputLog } from './inputs/log.js';
import { SharedInputReader } from './inputs/shared.js';
import { KnownWorld } from './known-world.js';
import { MAX_REPEATS_PER_TICK, MAX_UNDRAWN_REPEATS_PER_TICK } from './limits.js';
import { Predictor } from './predictor.js';
import { Interpolator } from './interpolator.js';
import { referenceToEntity } from './references.js';
import type { Reference } from './references.js';
import {
  CatchUp,
  COMMAND_MESSAGE,
  EVENT_MESSAGE,
  historyDepth,
  LOSS_BITS,
  LOSS_STEPS,
  packetsPerSecond,
} from './terms.js';

/** A scene older than this is not what the player is looking at. */
const SCENE_FRESH_MS = 250;
/** A command leaves within this long, however rare packets otherwise are. */
const COMMAND_WAIT_MS = 25;
/** Packets leave as ticks are sampled. The timer only steps in when this many gaps have passed without one. */
const OVERDUE_SENDS = 1.5;
const SLACK_AVERAGE_SNAPSHOTS = 32;
/** An entity that is named again within this long keeps its witness, so that the input has not changed. */
const WITNESS_FRESH_MS = 1000;
const MAX_TICK = 2 ** 31 - 1;

/** A client's end of snapshots: it samples input, keeps what the room sends, and makes the world to draw. */
export class SnapshotClient implements ClientSync, Body {
  readonly packetBytes = MAX_DATAGRAM_BYTES;
  readonly streamBytes = MAX_DATAGRAM_BYTES * 0.45;
  readonly padded = false;
  private readonly entities: EntityReplica;
  private readonly cells: CellReplica;
  private readonly inbox: EventInbox;
  private readonly commands: CommandLog;
  private readonly inputCodes: Int32Array;
  private readonly inputFormat: InputFormat;
  private readonly inputs: InputLog;
  private readonly sharedInputs: SharedInputReader | undefined;
  private readonly inputClock: InputClock;
  private readonly drawClock: DrawClock;
  private readonly sendIntervalMs: number;
  // Made on first use: a load-testing bot needs none of them.
  private known: KnownWorld | undefined;
  private interpolator: Interpolator | undefined;
  private predictor: Predictor | undefined;
  /** Rules that are not to be run: they predict nothing, or they threw. */
  private idleGame: SyncContext['game'];
  private outlet: Outlet | undefined;
  private hasSnapshot = false;
  private running = false;
  /** The input clock's time, and the last whole tick before it. */
  private inputTime = 0;
  private inputTick = 0;
  private sendDueMs = 0;
  private drawnAtMs = -Infinity;

  constructor(private readonly context: SyncContext) {
    const { layout, player, stats } = context;
    this.entities = new EntityReplica(layout, player, historyDepth(layout));
    this.cells = new CellReplica(layout);
    this.inbox = new EventInbox(context);
    this.commands = new CommandLog(layout);
    this.inputFormat = new InputFormat(layout);
    this.inputs = new InputLog(this.inputFormat);
    this.inputCodes = this.inputFormat.atRest.slice();
    this.sharedInputs = layout.shareInputs && player !== 0 ? new SharedInputReader(layout) : undefined;
    this.inputClock = new InputClock(layout, this.inputFormat.maxLeadTicks);
    this.drawClock = new DrawClock(layout);
    stats.sendRate = packetsPerSecond(layout);
    this.sendIntervalMs = 1000 / stats.sendRate;
  }

  get nextWakeMs(): number {
    if (!this.sampling) return this.sendDueMs;
    const { tickRate, sendRate } = this.context.layout;
    const sendingTick = Math.ceil(((this.sendsBy(this.inputTick) + 1) * tickRate) / sendRate);
    return Math.min(this.sendDueMs, this.inputClock.msOf(sendingTick));
  }

  get eventTick(): number {
    return this.inbox.position.tick;
  }

  get resumable(): boolean {
    return this.hasSnapshot && this.entities.resumable;
  }

  get hasAllRows(): boolean {
    return this.cells.complete;
  }

  open(outlet: Outlet, forkTick: number): Body {
    const { entities, inputs, inbox, context } = this;
    this.outlet = outlet;
    this.hasSnapshot = this.running = false;
    this.sendDueMs = 0;
    entities.connect();
    inputs.pause();
    inbox.connect(forkTick);
    this.commands.open(outlet, forkTick);
    if (forkTick < entities.newest.tick) {
      entities.undoAfter(forkTick, context.listener);
      inputs.undoAfter(forkTick, (slot) => entities.sinceTick(slot));
      inbox.undoAfter(forkTick);
      // The last scene is of ticks that never happened, so nothing may be named by it.
      this.drawnAtMs = -Infinity;
    }
    return this;
  }

  close(): void {
    this.dropPredictor();
  }

  received(): void {
    this.inbox.flush(this.entities.newest.tick, this.predictor?.correctedTick);
  }

  advance(nowMs: number): boolean {
    this.sampleInputs(nowMs);
    this.commands.send();
    return nowMs >= this.sendDueMs;
  }

  setInput(codes: Int32Array, nowMs: number): void {
    this.sampleInputs(nowMs);
    const { inputCodes, inputs } = this;
    inputCodes.set(codes);
    for (const { kind, index, witnessIndex } of this.inputFormat.references) {
      const { code, witness, sinceTick } = this.resolve(codes[index], kind, nowMs);
      const held = inputs.held[witnessIndex];
      const freshTick = Math.max(sinceTick, witness - (WITNESS_FRESH_MS * this.context.layout.tickRate) / 1000);
      inputCodes[index] = code;
      inputCodes[witnessIndex] = kind === 'entityRef' && held >= freshTick && held <= witness ? held : witness;
    }
    inputs.hold(inputCodes, this.isDrawing(nowMs) ? this.interpolator!.tick : this.entities.newest.tick);
    if (this.context.phase === 'waiting') this.inputs.dropPresses();
  }

  command(type: number, values: MessageValues, nowMs: number): void {
    this.commands.add(type, values, (code, kind) => this.resolve(code, kind, nowMs));
    this.commands.send();
    this.sendDueMs = Math.min(this.sendDueMs, nowMs + COMMAND_WAIT_MS);
  }

  newest(): KnownWorld {
    return (this.known ??= new KnownWorld(this.context, this.entities, this.cells)).refresh();
  }

  scene(nowMs: number): Picture {
    const { stats } = this.context;
    const interpolator = (this.interpolator ??= new Interpolator(this.context, this.entities, this.cells));
    this.sampleInputs(nowMs);
    const newestTick = this.entities.newest.tick;
    const tick = this.running ? this.drawClock.read(nowMs) : newestTick;
    stats.frames++;
    if (tick > newestTick) stats.extrapolatedFrames++;

    const next = this.predict(MAX_REPEATS_PER_TICK, (predictor) => predictor.guess());
    interpolator.drawSnapshots(tick, next && this.predictor!.steered);
    if (next) {
      this.predictor!.smoothing.fade(nowMs);
      interpolator.drawPrediction(this.predictor!, next, Math.min(1, Math.max(0, this.inputTime - next.tick + 1)));
    }
    this.drawnAtMs = nowMs;
    this.inbox.draw(tick);
    return interpolator;
  }

  write(writer: BitWriter, _endBit: number, _counter: number, nowMs: number): void {
    this.sendDueMs = nowMs + this.sendIntervalMs * (this.sampling ? OVERDUE_SENDS : 1);
    writer.write(Math.min((1 << LOSS_BITS) - 1, Math.round((this.outlet?.loss ?? 0) * LOSS_STEPS)), LOSS_BITS);
    this.inputs.write(writer);
  }

  read(reader: BitReader, late: boolean, nowMs: number): void {
    const { stats, listener, meter } = this.context;
    const previousTick = this.entities.newest.tick;
    const short = reader.readFlag();
    // The room withholds all state while its world still has this seat's last occupant.
    if (!short && reader.readFlag()) return;
    const resumed = short || reader.readFlag();
    const tick = short ? expand16(reader.read(16), previousTick) : reader.read(32);
    const earliestTick = this.hasSnapshot && !late ? previousTick : 0;
    if (tick < earliestTick || tick > MAX_TICK) throw new MalformedError(`a snapshot cannot be of tick ${tick}`);
    const running = reader.readFlag();
    const ackedTick = reader.readFlag() ? tick + reader.readSigned(2) : 0;
    this.inbox.readUnreliable(reader, tick);

    if (!late) {
      if (!this.hasSnapshot && !resumed) {
        this.entities.restart();
        this.cells.restart();
      }
      meter?.skip(reader);
      this.sharedInputs?.read(reader);
      if (this.sharedInputs) meter?.charge(reader, 'inputs');
      this.cells.read(reader, meter);
      meter?.skip(reader);
      this.entities.read(reader, tick, meter);
      stats.snapshots++;
      if (!this.hasSnapshot) this.resume(tick);
      this.hasSnapshot = true;
      if (running && !this.running) this.startClocks(tick, nowMs);
      else if (running && tick > previousTick) this.follow(tick, previousTick, ackedTick, nowMs);
      this.running = running;
      this.entities.announce(listener);
      listener.snapshot(tick);
    }
  }

  onAck(): void {
    // Inputs are acknowledged by tick, in snapshots.
  }

  message(kind: number, message: Uint8Array): void {
    if (kind === COMMAND_MESSAGE) return this.commands.receiveCount(message);
    const reader = new BitReader(message);
    if (kind === EVENT_MESSAGE) this.inbox.readReliable(reader);
    else if (reader.read(8) === CatchUp.view) this.entities.readFirstView(reader);
    else this.inbox.readBacklog(reader);
  }

  private get sampling(): boolean {
    return this.running && this.context.player !== 0;
  }

  /** What was done ahead of `ranTick` on the last connection is still to come. */
  private resume(ranTick: number): void {
    this.inputs.resume(ranTick);
    this.inbox.resume(ranTick, this.outlet?.rttMs ?? 0);
  }

  private startClocks(tick: number, nowMs: number): void {
    this.drawClock.start(tick, nowMs);
    this.inputClock.start(tick, this.outlet?.rttMs ?? 0, nowMs);
    this.inputTick = tick;
    this.dropPredictor();
  }

  private follow(tick: number, previousTick: number, ackedTick: number, nowMs: number): void {
    const { stats } = this.context;
    this.drawClock.arrived(tick, previousTick, nowMs);
    stats.interpolationDelayMs = this.drawClock.delayMs;
    if (ackedTick > 0) {
      this.inputClock.acknowledge(ackedTick, tick);
      this.inputs.acknowledge(ackedTick, tick);
      stats.inputSlackTicks += (ackedTick - tick - stats.inputSlackTicks) / SLACK_AVERAGE_SNAPSHOTS;
    }
    this.predictor?.check();
  }

  /** Makes the input final for each tick that the clock has passed. */
  private sampleInputs(nowMs: number): void {
    if (!this.sampling) return;
    const newestTick = this.entities.newest.tick;
    this.inputTime = this.inputClock.read(newestTick, nowMs);
    const lastTick = Math.ceil(this.inputTime) - 1;
    if (lastTick <= this.inputTick) return;

    const lagTicks = this.inputTime - (this.isDrawing(nowMs) ? this.drawClock.read(nowMs) : newestTick);
    // After a jump, input would come too late for the ticks that the room has run or is about to run.
    const firstTick = this.inputs.newestTick === 0 || this.inputTick < newestTick ? lastTick : this.inputTick + 1;
    for (let tick = firstTick; tick <= lastTick; tick++) {
      this.inputs.commit(tick, lagTicks);
      this.inputClock.sampled(tick);
    }
    if (this.sendsBy(lastTick) > this.sendsBy(this.inputTick)) this.sendDueMs = nowMs;
    this.inputTick = lastTick;
    this.predict(MAX_UNDRAWN_REPEATS_PER_TICK, () => undefined);
  }

  private sendsBy(tick: number): number {
    const { tickRate, sendRate } = this.context.layout;
    return Math.floor((tick * sendRate) / tickRate);
  }

  /** Brings the prediction up to date and uses it, if this client predicts. */
  private predict<T>(maxRepeatsPerTick: number, use: (predictor: Predictor) => T): T | undefined {
    const { game, phase, listener } = this.context;
    if (!game || game === this.idleGame || !this.sampling || phase !== 'playing') return undefined;
    if (!game.rules.systems.some(isPredicted)) return void (this.idleGame = game);
    if (this.predictor?.game !== game) {
      this.dropPredictor();
      this.predictor = new Predictor(
        game,
        this.context,
        this.newest(),
        this.inputs,
        this.inbox,
        this.sharedInputs?.codes,
      );
    }
    try {
      this.predictor.catchUp(maxRepeatsPerTick);
      return use(this.predictor);
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
      this.idleGame = game;
      this.dropPredictor();
      listener.fault(error);
      return undefined;
    }
  }

  private dropPredictor(): void {
    this.predictor?.dispose();
    this.predictor = undefined;
  }

  private isDrawing(nowMs: number): boolean {
    return nowMs - this.drawnAtMs <= SCENE_FRESH_MS;
  }

  private resolve(code: number, kind: ReferenceKind, nowMs: number): Reference {
    if (kind === 'playerRef') return { kind, code, witness: this.context.memberIds[code], sinceTick: 0 };
    return referenceToEntity(code, this.entities, this.isDrawing(nowMs) ? this.interpolator : undefined);
  }
}
