import { isPredicted } from './define.js';
import { Entities } from './entities.js';
import { RulesFault } from './errors.js';
import type { EmittedEvent } from './events.js';
import type { Player } from './fields.js';
import { layoutOf } from './flatten.js';
import type { Frame, SeatChange } from './frame.js';
import { hashState } from './hash.js';
import { Inputs, NO_COMMANDS } from './inputs.js';
import { type Layout, toCode } from './layout.js';
import type { Probe } from './probe.js';
import { seedRandom } from './random.js';
import { startMatchRow, startPlayerRow } from './rows.js';
import { Quantizer } from './quantizer.js';
import { ABSENT, CONNECTED, HELD, WorldState } from './state.js';
import type { Game, Rules, Schema, System, WorldOf } from './types.js';
import { resolveOptions } from './values.js';
import { type WorldParts, Worlds } from './worlds.js';

export interface StepperOptions {
  readonly seed: number;
  /** In natural units. Those left out have their defaults. */
  readonly options?: Readonly<Record<string, number>>;
  /** Runs as this player's client does: predicted systems alone, on a state that the caller fills. */
  readonly predictFor?: number;
  /** Without it, `seenBy` gives the present. */
  readonly createSeenBy?: WorldParts['createSeenBy'];
}

interface Stage<S extends Schema> {
  readonly name: string;
  readonly system: System<S>;
  readonly world: WorldOf<S>;
}

/**
 * A world and the rules that advance it. The seed, the options and the frames decide everything in it. This is all that
 * a client needs, to predict or to run in lockstep; `Simulation` adds what only a match's authority does.
 */
export class Stepper<S extends Schema = Schema> {
  readonly layout: Layout;
  readonly state: WorldState;
  readonly world: WorldOf<S>;
  probe: Probe | undefined;

  protected readonly worlds: Worlds;
  private readonly emitted: EmittedEvent[] = [];
  /** Left out when predicting. */
  private readonly hooks: Rules<S> | undefined;
  private readonly stages: readonly Stage<S>[];
  private readonly entities: Entities;
  private readonly inputs: Inputs;
  private readonly quantizer: Quantizer;
  private readonly viewLag: Uint16Array;
  /** What a fault would be blamed on. */
  private running = '';

  constructor({ schema, rules }: Game<S>, { seed, options, predictFor, createSeenBy }: StepperOptions) {
    const layout = (this.layout = layoutOf(schema));
    const state = (this.state = new WorldState(layout));
    const chosen = resolveOptions(layout, options);
    state.optionCodes.set(layout.options.map((option) => toCode(option, chosen[option.name])));
    seedRandom(state.random, seed);
    startMatchRow(state);

    const isPrediction = predictFor !== undefined;
    const entities = (this.entities = new Entities(state));
    this.inputs = new Inputs(state, predictFor);
    this.viewLag = new Uint16Array(layout.maxPlayers + 1);
    // A client cannot tell a dead entity from one that it has not been sent.
    this.quantizer = new Quantizer(state, (entity) =>
      isPrediction ? entities.despawned[entity] === 1 : !state.alive[entity],
    );
    this.worlds = new Worlds({
      state,
      entities,
      inputs: this.inputs,
      events: this.emitted,
      viewLag: this.viewLag,
      isPrediction,
      hasPrediction: rules.systems.some(isPredicted),
      createSeenBy,
      spawnFailed: () => this.probe?.spawnFailed?.(),
    });
    this.world = this.worlds.full as WorldOf<S>;
    this.hooks = isPrediction ? undefined : rules;
    this.stages = rules.systems
      .map((system, index) => ({
        name: system.name || `systems[${index}]`,
        system,
        world: isPredicted(system) ? (this.worlds.predicted as WorldOf<S>) : this.world,
      }))
      .filter(({ system }) => !isPrediction || isPredicted(system));
  }

  /** What the last step emitted. The next step reuses the list, but not the events in it. */
  get events(): readonly EmittedEvent[] {
    return this.emitted;
  }

  get finished(): boolean {
    return this.state.finished;
  }

  get joinable(): boolean {
    return this.state.joinable;
  }

  /** Runs one tick: `start` if it is the first, then the seat changes, then the systems. Throws a `RulesFault`. */
  step(frame: Frame): void {
    const { state, worlds } = this;
    state.tick++;
    if (this.emitted.length > 0) this.emitted.length = 0;
    this.entities.beginTick();
    this.inputs.beginTick(frame);
    this.viewLag.set(frame.viewLag);
    worlds.present(NO_COMMANDS);
    try {
      if (state.tick === 1) this.run('start', (w) => this.hooks?.start?.(w), this.world);
      for (const change of frame.seatChanges) this.changeSeat(change);
      if (frame.commands.length > 0) worlds.present(this.inputs.takeCommands(frame));
      for (const { name, system, world } of this.stages) this.run(name, system, world);
      this.running = 'the end of the tick';
      this.quantizer.quantize(this.probe);
    } catch (cause) {
      throw new RulesFault(state.tick, this.running, cause);
    }
    this.entities.freeDespawned();
    worlds.forgetPositions();
  }

  /** An unsigned digest of the state between two ticks. */
  hash(): number {
    return hashState(this.state);
  }

  /** Goes on from another world of the same layout, whose values agree with its codes. */
  adopt(state: WorldState): void {
    this.state.overwriteWith(state);
    this.emitted.length = 0;
    this.worlds.reload();
  }

  private run(name: string, system: System<S>, world: WorldOf<S>): void {
    this.running = name;
    this.worlds.forgetPositions();
    system(world);
    this.probe?.afterSystem?.(name);
  }

  /** A change that does not fit the seat's state is ignored. */
  private changeSeat({ change, player }: SeatChange): void {
    const { state, hooks } = this;
    const { presence } = state;
    if (player < 1 || player >= presence.length || (change === 'join') !== (presence[player] === ABSENT)) return;
    presence[player] = change === 'leave' ? ABSENT : change === 'drop' ? HELD : CONNECTED;
    if (change === 'join') {
      startPlayerRow(state, player);
      this.run('join', (w) => hooks?.join?.(w, player as Player), this.world);
    } else if (change === 'leave') {
      state.commandCount[player] = 0;
      if (hooks?.leave) this.run('leave', (w) => hooks.leave?.(w, player as Player), this.world);
      else if (hooks) this.entities.despawnOwnedBy(player);
    }
  }
}
