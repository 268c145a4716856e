// Runs a game's predicted systems ahead of the room. After each snapshot it starts again from what the room said, and
// repeats the inputs that the room had not yet run.
import { Frame, Stepper, WorldState } from '#core/sim';
import type { Game } from '#core/sim';
import type { SyncContext } from './contract.js';
import { packBirth } from './entities/format.js';
import type { EventInbox } from './event-inbox.js';
import { Echo, echoFor } from './events.js';
import type { InputLog } from './inputs/log.js';
import type { KnownWorld } from './known-world.js';
import { PredictedState } from './predicted-state.js';
import { Smoothing } from './smoothing.js';

export class Predictor {
  /** The tick of the last snapshot that disagreed with the prediction. */
  correctedTick = -Infinity;
  readonly smoothing: Smoothing;
  /** The keys of the entities that everyone predicts, and of own ones that predicted systems act on. The rest move only by snapshots, and are drawn like others'. */
  readonly steered = new Set<number>();
  /** At the last tick whose input is final. */
  current: PredictedState;
  private readonly stepper: Stepper;
  private readonly frame: Frame;
  /** The newest snapshot, without the entities that are predicted. */
  private readonly others: WorldState;
  private readonly keys: Int32Array;
  /** By `tick % length`, from the snapshot's tick to the current one. */
  private readonly states: PredictedState[];
  private readonly before: PredictedState;
  private readonly guessed: PredictedState;
  /** By column: whether predicted systems write it. A change by the room to any other does not count as a correction. */
  private readonly written: Uint8Array;
  /** The state that the game's attachment agrees with, since a step led to it. */
  private steppedTo: PredictedState | undefined;
  private snapshots = -1;
  private rebasedAtTick = -Infinity;
  private firedTick = 0;

  constructor(
    readonly game: Game,
    private readonly context: SyncContext,
    private readonly known: KnownWorld,
    private readonly inputs: InputLog,
    private readonly inbox: EventInbox,
    /** Others' latest inputs, as in a frame, if the game shares them. */
    private readonly sharedInputs: Int32Array | undefined,
  ) {
    const { layout, options, player } = context;
    const newState = (): PredictedState => new PredictedState(layout.columns.length);
    this.stepper = new Stepper(game, { seed: 0, options, predictFor: player });
    this.frame = new Frame(layout);
    this.others = new WorldState(layout);
    this.keys = new Int32Array(layout.maxEntities + 1);
    this.states = Array.from({ length: inputs.format.maxLeadTicks }, newState);
    [this.current, this.before, this.guessed] = [newState(), newState(), newState()];
    this.written = new Uint8Array(layout.columns.length);
    this.smoothing = new Smoothing(layout);
  }

  /** Counts a correction if the snapshot just read differs from what was predicted for its tick. */
  check(): void {
    const { state, keys } = this.known.refresh();
    const predicted = this.stateAt(state.tick);
    // What was predicted from before the last correction is wrong for the same reason.
    if (predicted.tick !== state.tick || this.correctedTick > this.others.tick) return;
    const actual = this.guessed;
    actual.capture(state, this.context.player, keys);
    for (let index = 0; index < actual.count; index++) {
      const match = predicted.indexOf(actual.key(index), index);
      const differs = (isWritten: number, column: number): boolean =>
        isWritten === 1 && predicted.code(match, column) !== actual.code(index, column);
      if (match < 0 || !this.written.some(differs)) continue;
      this.correctedTick = state.tick;
      this.context.stats.corrections++;
      return;
    }
  }

  /** Brings `current` up to the newest input. Throws a `RulesFault` if the rules do. */
  catchUp(maxRepeatsPerTick: number): void {
    if (this.snapshots !== this.context.stats.snapshots && this.canAffordRebase(maxRepeatsPerTick)) this.rebase();
    while (this.current.tick < this.inputs.newestTick) this.advance();
  }

  /** The tick after `current`, were the input to stay as it is now. Drawing towards it shows a key at once. */
  guess(): PredictedState {
    this.step(this.current, this.inputs.peek(), this.guessed);
    return this.guessed;
  }

  dispose(): void {
    this.stepper.dispose();
  }

  /** A client that has fallen behind has more to repeat. Doing so for every snapshot would put it further behind. */
  private canAffordRebase(maxRepeatsPerTick: number): boolean {
    const { newestTick } = this.inputs;
    return newestTick - this.known.newestTick <= maxRepeatsPerTick * Math.max(1, newestTick - this.rebasedAtTick);
  }

  private rebase(): void {
    const { others, before } = this;
    const { state, keys } = this.known.refresh();
    this.snapshots = this.context.stats.snapshots;
    this.rebasedAtTick = this.inputs.newestTick;
    this.steppedTo = undefined;
    before.copyFrom(this.current);
    if (this.sharedInputs) this.frame.inputs.set(this.sharedInputs);
    if (state.layout.predictedByAllMask !== 0) this.inbox.doubtPredicted(state.tick);
    const base = (this.current = this.stateAt(state.tick));
    base.capture(state, this.context.player, keys);
    others.copyFrom(state);
    others.optionCodes.set(this.stepper.state.optionCodes);
    for (let index = 0; index < base.count; index++) others.unplace(base.slot(index));

    while (this.current.tick < Math.min(before.tick, this.inputs.newestTick)) this.advance();
    if (this.current.tick === before.tick) this.smoothing.absorb(before, this.current, this.steered);
    for (const key of this.steered) if (base.indexOf(key, 0) < 0 && this.current.indexOf(key, 0) < 0) this.retire(key);
  }

  private retire(key: number): void {
    this.steered.delete(key);
    this.smoothing.forget(key);
  }

  private advance(): void {
    const tick = this.current.tick + 1;
    this.step(this.current, this.inputs.at(tick), this.stateAt(tick));
    this.current = this.stateAt(tick);
    const { player, layout } = this.context;
    const isRepeat = tick <= this.firedTick;
    if (isRepeat && layout.predictedByAllMask === 0) return;
    this.firedTick = Math.max(this.firedTick, tick);
    for (const event of this.stepper.events) {
      const echo =
        event.to && !event.to.includes(player) ? Echo.never : echoFor(player, event, layout.predictedByAllMask);
      if (echo !== Echo.never)
        this.inbox.firePredicted({ tick, echo, type: event.type, values: event.values }, isRepeat);
    }
  }

  private step(from: PredictedState, input: Int32Array, to: PredictedState): void {
    const { stepper, frame, keys } = this;
    const { state } = stepper;
    const { player, layout } = this.context;
    state.copyFrom(this.others);
    keys.set(this.known.keys.subarray(0, state.highWater + 1));
    from.placeIn(state, keys);
    for (let field = 0; field < layout.input.length; field++)
      frame.inputs[player * layout.input.length + field] = input[field];
    for (const { kind, index, witnessIndex } of this.inputs.format.references) {
      const replaced = kind === 'entityRef' && this.known.sinceTick(input[index]) > input[witnessIndex];
      if (replaced) frame.inputs[player * layout.input.length + index] = 0;
    }
    if (from !== this.steppedTo) stepper.syncAttachment();
    this.steppedTo = to;
    stepper.step(frame);
    for (let entity = 1; entity <= state.highWater; entity++) {
      if (state.bornTick[entity] === state.tick) keys[entity] = packBirth(state.tick, state.spawnOrder[entity]);
    }
    to.capture(state, player, keys);
    this.noteChanges(from, to);
  }

  private noteChanges(from: PredictedState, to: PredictedState): void {
    for (let index = 0; index < to.count; index++) {
      const old = from.indexOf(to.key(index), index);
      let changed = old < 0 || (to.mask(index) & this.context.layout.predictedByAllMask) !== 0;
      for (let column = 0; old >= 0 && column < this.written.length; column++) {
        if (from.code(old, column) === to.code(index, column)) continue;
        this.written[column] = 1;
        changed = true;
      }
      if (changed) this.steered.add(to.key(index));
    }
  }

  private stateAt(tick: number): PredictedState {
    return this.states[tick % this.states.length];
  }
}
