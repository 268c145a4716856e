import { AttachmentHolder, isPrepared } from './attachment.js';
import { isPredicted } from './define.js';
import { Entities } from './entities.js';
import { RulesFault } from './errors.js';
import type { Player } from './fields.js';
import { layoutOf } from './flatten.js';
import { type Frame, packRole, type SeatChange } from './frame.js';
import { hashState } from './hash.js';
import { Inputs, NO_COMMANDS } from './inputs.js';
import type { Layout, OptionValues } from './layout.js';
import { writeOptions } from './options.js';
import { type EmittedEvent, Outputs } from './outputs.js';
import type { Probe } from './probe.js';
import { MatchRandom, type Seed } from './random.js';
import { startMatchRow, startPlayerRow } from './rows.js';
import { Quantizer } from './quantizer.js';
import { ABSENT, CONNECTED, HELD, WorldState } from './state.js';
import type { Game, Rules, Schema, System, Values, WorldOf } from './types.js';
import { type WorldParts, Worlds } from './worlds.js';

export interface StepperOptions {
  readonly seed: Seed;
  /** For the replay of a match that began under an earlier one: see `LATEST_EDITION`. */
  readonly edition?: number;
  /** In natural units. Those left out have their defaults. */
  readonly options?: OptionValues;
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
  protected readonly outputs: Outputs;
  protected readonly quantizer: Quantizer;
  protected readonly attachment: AttachmentHolder<S> | undefined;
  /** Left out when predicting. */
  private readonly hooks: Rules<S> | undefined;
  private readonly stages: readonly Stage<S>[];
  private readonly entities: Entities;
  private readonly inputs: Inputs;
  private readonly viewLag: Uint16Array;
  /** What a fault would be blamed on. */
  private running = '';

  constructor(
    readonly game: Game<S>,
    { seed, edition, options, predictFor, createSeenBy }: StepperOptions,
  ) {
    const { schema, rules } = game;
    const layout = (this.layout = layoutOf(schema));
    const state = (this.state = new WorldState(layout));
    writeOptions(state, options);
    if (edition) state.edition = edition;
    const random = new MatchRandom(state);
    random.seed(seed);
    startMatchRow(state);

    const isPrediction = predictFor !== undefined;
    const entities = (this.entities = new Entities(state));
    this.outputs = new Outputs(state, entities);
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
      outputs: this.outputs,
      random,
      viewLag: this.viewLag,
      isPrediction,
      hasPrediction: rules.systems.some(isPredicted),
      createSeenBy,
      spawnFailed: () => this.probe?.spawnFailed?.(),
    });
    this.world = this.worlds.full as WorldOf<S>;
    this.attachment = rules.attachment && new AttachmentHolder(rules.attachment, (value) => this.worlds.attach(value));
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
    return this.outputs.events;
  }

  /** In natural units, with none left out. */
  get options(): OptionValues {
    return this.world.options as OptionValues;
  }

  get finished(): boolean {
    return this.state.finished;
  }

  get joinable(): boolean {
    return this.state.joinable;
  }

  /** Runs one tick: `start` if it is the first, then the seat changes, then the systems. Throws a `RulesFault`. */
  step(frame: Frame): void {
    const { state, worlds, inputs } = this;
    state.tick++;
    this.begin();
    inputs.beginTick(frame);
    this.viewLag.set(frame.viewLag);
    try {
      if (this.attachment?.exists === false) this.createAttachment(state.tick > 1);
      if (state.tick === 1) this.run('start', (w) => this.hooks?.start?.(w), this.world);
      for (const change of frame.seatChanges) this.changeSeat(change);
      if (frame.commands.length > 0 || frame.serverCommands.length > 0) {
        worlds.present(inputs.takeCommands(frame), inputs.takeServerCommands(frame));
      }
      for (const { name, system, world } of this.stages) this.run(name, system, world);
      for (const { change, player } of frame.seatChanges) if (change === 'leave') this.emptySeat(player);
      this.end();
    } catch (cause) {
      throw this.faultOf(cause);
    }
  }

  /** Sets the attachment from the world as it is now, before a new prediction. Throws a `RulesFault`. */
  syncAttachment(): void {
    if (!this.attachment) return;
    this.worlds.present(NO_COMMANDS, NO_COMMANDS);
    try {
      if (!this.attachment.exists) this.createAttachment(false);
      this.run('attachment.sync', (w) => this.attachment!.sync(w), this.world);
    } catch (cause) {
      throw this.faultOf(cause);
    }
  }

  /** Frees the attachment. Call it when no more ticks will run. */
  dispose(): void {
    this.attachment?.free();
  }

  /** An unsigned digest of the state between two ticks. */
  hash(): number {
    return hashState(this.state);
  }

  /** Goes on from another world of the same layout, whose values agree with its codes. */
  adopt(state: WorldState): void {
    this.state.overwriteWith(state);
    this.outputs.clear();
    this.worlds.reload();
  }

  protected begin(): void {
    this.outputs.clear();
    this.entities.beginTick();
    this.worlds.present(NO_COMMANDS, NO_COMMANDS);
  }

  protected end(): void {
    this.running = 'the end of the tick';
    this.quantizer.quantize(this.probe);
    this.entities.freeDespawned();
    this.worlds.forgetPositions();
  }

  protected faultOf(cause: unknown): RulesFault {
    const fault = new RulesFault(this.state.totalTick, this.running, cause);
    if (!isPrepared(this.game)) fault.message += ' (`prepare` had not been awaited)';
    return fault;
  }

  private createAttachment(needsSync: boolean): void {
    const attachment = this.attachment!;
    this.run('attachment.create', (w) => attachment.create(w), this.world);
    if (needsSync) this.run('attachment.sync', (w) => attachment.sync(w), this.world);
  }

  protected run(name: string, system: System<S>, world: WorldOf<S>): void {
    this.running = name;
    this.worlds.forgetPositions();
    system(world);
    this.probe?.afterSystem?.(name);
  }

  /** A change that does not fit the seat's state is ignored. */
  private changeSeat(seatChange: SeatChange): void {
    const { change, player } = seatChange;
    const { presence, roles } = this.state;
    if (player < 1 || player >= presence.length || (change === 'join') !== (presence[player] === ABSENT)) return;
    if (change === 'join') this.join(seatChange);
    else if (change === 'leave') this.leave(player);
    else if (change === 'role') roles[player] = packRole(seatChange.role);
    else presence[player] = change === 'drop' ? HELD : CONNECTED;
  }

  private join(seatChange: SeatChange): void {
    const { state, hooks } = this;
    const { player, role } = seatChange;
    state.presence[player] = CONNECTED;
    state.roles[player] = packRole(role);
    startPlayerRow(state, player);
    const arrival = this.inputs.arrivalOf(seatChange) as Values<S['arrival']>;
    this.run('join', (w) => hooks?.join?.(w, player as Player, arrival), this.world);
  }

  private leave(player: number): void {
    const { state, hooks } = this;
    state.presence[player] = ABSENT;
    state.commandCount[player] = 0;
    if (state.edition > 1) state.leftTick[player] = state.tick;
    if (hooks?.leave) this.run('leave', (w) => hooks.leave?.(w, player as Player), this.world);
    else if (hooks) this.entities.despawnOwnedBy(player);
    if (state.edition > 1) this.entities.forgetPlayer(player);
    this.outputs.forget(player);
  }

  /** A leaver's role can be read until the tick ends, and until then a system may still have named them. */
  private emptySeat(player: number): void {
    const { presence, roles, leftTick, tick } = this.state;
    if (presence[player] !== ABSENT) return;
    roles[player] = 0;
    if (leftTick[player] === tick) this.entities.forgetPlayer(player);
  }
}
