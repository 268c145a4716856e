import { type MessageValues, RulesFault, type Schema, type Simulation, WorldState } from '#core/sim';
import { MAX_KEPT_SAVES, SECONDS_BETWEEN_SAVES } from './limits.js';
import { type GameOfBuild, Playback } from './playback.js';
import { readReplay, type ReplayInfo } from './replay.js';
import { type ReplayScene, Viewpoint } from './viewpoint.js';

export interface ReplayEvent {
  readonly name: string;
  readonly values: MessageValues;
}

/** Plays a replay for someone to watch. It has no clock: its caller steps it. It begins at tick 0, before the start. */
export class ReplayPlayer<S extends Schema = Schema> {
  readonly info: ReplayInfo;
  /** What the rules threw, once playing has come that far. */
  fault: RulesFault | undefined;

  private readonly playback: Playback<S>;
  private readonly viewpoint: Viewpoint<S>;
  /** The world one tick ago. */
  private readonly previous: WorldState;
  /** Of ticks 0, `saveSpacing`, twice that, and so on, as far as has been played. */
  private readonly saves: Uint8Array[];
  private readonly saveSpacing: number;

  /** Throws a `RecordError`, as may a step that comes to a malformed frame. */
  constructor(bytes: Uint8Array, gameOfBuild: GameOfBuild<S>) {
    const replay = readReplay(bytes);
    const { lastTick, options } = (this.info = replay.info);
    const { layout } = (this.playback = new Playback(replay, gameOfBuild));
    this.viewpoint = new Viewpoint(layout, options);
    this.previous = new WorldState(layout);
    this.saves = [this.simulation.save()];
    this.saveSpacing = Math.max(SECONDS_BETWEEN_SAVES * layout.tickRate, Math.ceil(lastTick / MAX_KEPT_SAVES));
  }

  get simulation(): Simulation<S> {
    return this.playback.simulation;
  }

  get tick(): number {
    return this.playback.tick;
  }

  /** The last tick that can be shown. A tick that throws cannot. */
  get lastTick(): number {
    return this.fault ? this.fault.tick - 1 : this.info.lastTick;
  }

  /** Runs one tick. Returns false at the end. */
  step(): boolean {
    if (this.tick >= this.lastTick) return false;
    this.previous.copyFrom(this.simulation.state);
    return this.advance();
  }

  /** Goes to a tick, or towards it by at most `maxSteps`, so that a page can stay responsive. Says whether it is there. */
  seek(tick: number, maxSteps = Infinity): boolean {
    const target = Math.max(0, Math.min(Math.floor(tick), this.lastTick));
    if (target === this.tick) return true;
    // From strictly before the target, since a scene needs the tick before it too.
    const save = Math.min(Math.floor(Math.max(0, target - 1) / this.saveSpacing), this.saves.length - 1);
    if (target < this.tick || save * this.saveSpacing > this.tick) this.simulation.restore(this.saves[save]);
    const stop = Math.min(target, this.tick + maxSteps);
    while (this.tick < stop - 1) if (!this.advance()) return true;
    if (this.tick < stop && !this.step()) return true;
    return this.tick === target;
  }

  /** Who has, or last had, this seat. */
  nameOf(player: number): string {
    const note = this.info.names.findLast((name) => name.player === player && name.tick <= this.tick);
    return note?.name ?? `Player ${player}`;
  }

  /** The events of the last step that this player would have got. Player 0 gets them all. */
  events(player = 0): ReplayEvent[] {
    const { simulation, viewpoint } = this;
    viewpoint.look(simulation, player);
    return simulation.events
      .filter((event) => viewpoint.receives(event))
      .map(({ type, values }) => ({ name: simulation.layout.events[type].name, values }));
  }

  /**
   * The world as this player could see it, or all of it for player 0, at a moment from `tick - 1` to `tick`. It is one
   * object, which each call rewrites.
   */
  scene(player = 0, fractionalTick = this.tick): ReplayScene<S> {
    const share = Math.max(0, Math.min(1, fractionalTick - (this.tick - 1)));
    this.viewpoint.look(this.simulation, player);
    return this.viewpoint.draw(this.previous, this.simulation.state, share);
  }

  private advance(): boolean {
    try {
      this.playback.step();
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
      this.fault = error;
      this.seek(this.lastTick);
      return false;
    }
    if (this.tick === this.saves.length * this.saveSpacing) this.saves.push(this.simulation.save());
    return true;
  }
}
