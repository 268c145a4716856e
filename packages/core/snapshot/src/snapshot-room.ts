import { ABSENT, CONNECTED } from '#core/sim';
import type { Frame, Simulation } from '#core/sim';
import type { Body } from '#core/wire';
import { CellHistory } from './cells/encoder.js';
import { CommandQueue } from './commands.js';
import type { InputCounters, Outlet, RoomSync } from './contract.js';
import { EntityPublisher } from './entities/publisher.js';
import { EncodedEvent } from './events.js';
import { InputFormat } from './inputs/format.js';
import { SnapshotEncoder } from './snapshot-encoder.js';
import type { SnapshotSource } from './snapshot-encoder.js';
import { historyDepth, packetsPerSecond } from './terms.js';

/** So that an entity which `interest` names is in view whatever its priority, and never outranks one's own. */
const MIN_PRIORITY = 2 ** -16;
const MAX_PRIORITY = 2 ** 16;

/** The room's end of snapshots: it publishes the world once a send, for every client's encoder to draw on. */
export class SnapshotRoom implements RoomSync, SnapshotSource {
  readonly packetsPerSecond: number;
  readonly entities: EntityPublisher;
  readonly cells: CellHistory;
  readonly inputFormat: InputFormat;
  running = false;
  private readonly encoders: SnapshotEncoder[] = [];
  /** By player. */
  private readonly seated: (SnapshotEncoder | undefined)[];
  private readonly commands: CommandQueue[];
  private readonly weights: Float32Array;
  /** By player: the tick on which the world still had an occupant of the seat who has gone. */
  private readonly vacatedTick: number[] = [];
  private publication = 0;

  constructor(
    private readonly simulation: Simulation,
    private readonly counters: InputCounters,
  ) {
    const { layout, state } = simulation;
    this.packetsPerSecond = packetsPerSecond(layout);
    this.entities = new EntityPublisher(state, historyDepth(layout));
    this.cells = new CellHistory(state);
    this.inputFormat = new InputFormat(layout);
    this.seated = Array.from(state.presence, () => undefined);
    this.commands = Array.from(state.commandCount, (applied, player) => new CommandQueue(state, player, applied));
    this.weights = new Float32Array(simulation.interest ? layout.maxEntities + 1 : 0);
  }

  open(player: number, outlet: Outlet): Body {
    const encoder = new SnapshotEncoder(this, player, outlet, player === 0 ? undefined : this.commands[player]);
    this.encoders.push(encoder);
    if (player !== 0) this.seated[player] = encoder;
    return encoder;
  }

  close(body: Body): void {
    const [encoder] = this.encoders.splice(this.encoders.indexOf(body as SnapshotEncoder), 1);
    encoder.close();
    if (this.seated[encoder.player] === encoder) this.seated[encoder.player] = undefined;
  }

  vacate(player: number): void {
    const { state } = this.simulation;
    this.commands[player] = new CommandQueue(state, player, 0);
    if (state.presence[player] !== ABSENT) this.vacatedTick[player] = state.tick;
  }

  fill(frame: Frame): void {
    const { state } = this.simulation;
    const { atRest, lagIndex } = this.inputFormat;
    for (let player = 1; player < this.seated.length; player++) {
      const inputs = this.seated[player]?.inputs;
      // A newcomer who dropped before their first tick has not joined, and their commands wait until they do.
      if (!inputs && (state.presence[player] !== CONNECTED || this.isAnothers(player))) continue;
      if (inputs?.take(state.tick + 1)) this.counters.inputsOnTime++;
      else if (inputs && inputs.newestTick > 0) this.counters.inputsMissed++;
      const codes = inputs?.current ?? atRest;
      for (let field = 0; field < lagIndex; field++) frame.inputs[player * lagIndex + field] = codes[field];
      frame.viewLag[player] = codes[lagIndex];
      this.commands[player].fill(frame);
    }
  }

  stepped(): void {
    const { events, layout, state } = this.simulation;
    for (let index = 0; index < events.length; index++) {
      const encoded = new EncodedEvent(layout, events[index], state.tick);
      for (const encoder of this.encoders) encoder.offer(encoded);
    }
  }

  publish(running: boolean): void {
    const { state, everyone } = this.entities;
    this.running = running;
    let oldestWanted = this.publication;
    for (const encoder of this.encoders) {
      encoder.prepare();
      oldestWanted = Math.min(oldestWanted, encoder.entities.oldestWanted);
    }
    if (this.publication > 0 && everyone.now.tick === state.tick) return;
    this.publication++;
    this.entities.publish(this.publication, oldestWanted);
    this.cells.publish(this.publication);
  }

  save(): Uint8Array {
    // Commands that are still waiting will be sent again.
    return new Uint8Array(0);
  }

  isAnothers(player: number): boolean {
    return this.vacatedTick[player] === this.simulation.state.tick;
  }

  isFiltered(player: number): boolean {
    return this.simulation.interest !== undefined && player !== 0;
  }

  weightsFor(player: number): Float32Array | undefined {
    if (!this.isFiltered(player)) return undefined;
    const { state, interest } = this.simulation;
    this.weights.fill(0, 0, state.highWater + 1);
    // The rules know nothing of a player who has not joined yet.
    if (state.presence[player] === CONNECTED) interest?.(player, this.see);
    return this.weights;
  }

  private readonly see = (entity: number, priority = 1): void => {
    const weight = priority > MIN_PRIORITY ? Math.min(priority, MAX_PRIORITY) : MIN_PRIORITY;
    if (weight > this.weights[entity]) this.weights[entity] = weight;
  };
}
