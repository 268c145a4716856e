import { type MessageValues, RulesFault, type Schema, type Simulation, WorldState } from '#core/sim';
import { MAX_KEPT_SAVES, SECONDS_BETWEEN_SAVES } from './limits.js';
import { type Bookmark, type GameOfBuild, Playback } from './playback.js';
import { readReplay, type ReplayInfo } from './replay.js';
import { type ReplayScene, Viewpoint } from './viewpoint.js';

export interface ReplayEvent {
  readonly name: string;
  readonly values: MessageValues;
}

/** Plays a replay for someone to watch. It has no clock: its caller steps it. It begins at `info.startTick`. */
export class ReplayPlayer<S extends Schema = Schema> {
  readonly info: ReplayInfo;
  /** What the rules threw, once playing has come that far. */
  fault: RulesFault | undefined;

  private readonly playback: Playback<S>;
  /** These two are made anew where the schema changes. */
  private viewpoint: Viewpoint<S>;
  /** The world one tick ago. */
  private previous: WorldState;
  /** Of the start, and of every `ticksPerSave` ticks after it, as far as has been played. */
  private readonly saves: Bookmark[];
  private readonly ticksPerSave: number;

  /** Throws a `RecordError`, as may a step that comes to a malformed frame. */
  constructor(bytes: Uint8Array, gameOfBuild: GameOfBuild<S>) {
    const replay = readReplay(bytes);
    const { startTick, lastTick } = (this.info = replay.info);
    this.playback = new Playback(replay, gameOfBuild);
    const { layout, options } = this.simulation;
    this.viewpoint = new Viewpoint(layout, options);
    this.previous = new WorldState(layout);
    this.saves = [this.playback.bookmark()];
    this.ticksPerSave = Math.max(
      SECONDS_BETWEEN_SAVES * layout.tickRate,
      Math.ceil((lastTick - startTick) / MAX_KEPT_SAVES),
    );
  }

  get simulation(): Simulation<S> {
    return this.playback.simulation;
  }

  /** The build of the tick on show. Where the schema changes with it, a view must change too. */
  get build(): string {
    return this.playback.build;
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
    const { startTick } = this.info;
    const target = Math.max(startTick, Math.min(Math.floor(tick), this.lastTick));
    if (target === this.tick) return true;
    // From strictly before the target, since a scene needs the tick before it too.
    const save = Math.min(Math.floor(Math.max(0, target - 1 - startTick) / this.ticksPerSave), this.saves.length - 1);
    const savedTick = startTick + save * this.ticksPerSave;
    if (target < this.tick || savedTick > this.tick) this.playback.goTo(this.saves[save], savedTick);
    this.followLayout();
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

  /** Frees the game's attachment. */
  dispose(): void {
    this.simulation.dispose();
  }

  private followLayout(): void {
    const { layout, options, state } = this.simulation;
    const shown = this.previous.layout;
    if (layout.hash === shown.hash && layout.stateHash === shown.stateHash) return;
    this.viewpoint = new Viewpoint(layout, options);
    this.previous = new WorldState(layout);
    this.previous.copyFrom(state);
  }

  private advance(): boolean {
    try {
      this.playback.step();
    } catch (error) {
      if (!(error instanceof RulesFault)) throw error;
      this.fault = error;
      this.followLayout();
      this.seek(this.lastTick);
      return false;
    }
    this.followLayout();
    if (this.tick === this.info.startTick + this.saves.length * this.ticksPerSave)
      this.saves.push(this.playback.bookmark());
    return true;
  }
}
