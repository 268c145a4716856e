import type { GameEvent, RosterEntry, Scene, State } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import type { ReplayPlayer } from '#core/record';
import { copyState } from '#core/session';

/** A longer gap between frames, as in a background tab, is not made up for. */
const MAX_FRAME_MS = 500;
/** A far seek is spread over frames, so that the controls keep answering. */
const SEEK_MS_A_FRAME = 30;
const SEEK_STEPS = 20;
/** Faster than this, sounds and sparks are only noise. */
const MAX_SPEED_WITH_EVENTS = 2;

/** Gives a replay a clock. Time passes whenever a scene is asked for. */
export class ReplayClock {
  speed = 1;
  /** Whose view is shown; 0 sees everything. */
  player = 0;
  paused = false;
  /** Why the replay cannot go on. */
  error: unknown;
  /** Tick 0 comes before the rules have set anything up. A world's oldest ticks may have been dropped. */
  readonly firstTick: number;
  /** The fractional tick that is shown, or sought. */
  position: number;
  /** Whether the replay has yet to reach `position`. */
  seeking = true;

  private readonly listeners = new Set<(...event: GameEvent<Schema>) => void>();
  private lastMs: number | undefined;

  constructor(readonly replay: ReplayPlayer) {
    this.position = this.firstTick = replay.info.startTick + 1;
  }

  get ended(): boolean {
    return this.position >= this.replay.lastTick;
  }

  togglePause(): void {
    if (this.ended) this.seek(this.firstTick);
    else if (!this.paused) return void (this.paused = true);
    this.paused = false;
  }

  seek(tick: number): void {
    this.position = Math.max(this.firstTick, Math.min(Math.round(tick), this.replay.lastTick));
    this.seeking = true;
  }

  onDrawn(listener: (...event: GameEvent<Schema>) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  scene(nowMs: number): Scene<Schema> {
    const elapsedMs = Math.min(nowMs - (this.lastMs ?? nowMs), MAX_FRAME_MS);
    this.lastMs = nowMs;
    try {
      if (this.seeking) this.continueSeek();
      else if (!this.paused && !this.error) this.play(elapsedMs);
    } catch (error) {
      this.error = error;
      this.seeking = false;
    }
    this.position = Math.min(this.position, this.replay.lastTick);
    return this.replay.scene(this.player, this.position);
  }

  /** The same moment as plain values. */
  state(nowMs = performance.now()): State {
    const inView = new Set<number>(this.scene(nowMs).query());
    const { simulation, tick } = this.replay;
    const all = copyState({ state: simulation.state, tick }, this.player || 'everything', this.roster());
    return { ...all, entities: all.entities.filter(({ id }) => inView.has(id)) };
  }

  roster(): RosterEntry[] {
    const { world } = this.replay.simulation;
    return world.players().map((player) => ({
      id: player,
      player,
      name: this.replay.nameOf(player),
      team: world.team(player),
      bot: world.isBot(player),
      creator: world.isCreator(player),
      ready: true,
      connected: world.connected(player),
    }));
  }

  private continueSeek(): void {
    const deadlineMs = performance.now() + SEEK_MS_A_FRAME;
    do this.seeking = !this.replay.seek(this.position, SEEK_STEPS);
    while (this.seeking && performance.now() < deadlineMs);
  }

  private play(elapsedMs: number): void {
    const { replay } = this;
    this.position += (elapsedMs / 1000) * replay.info.tickRate * this.speed;
    const { build } = replay;
    while (replay.tick < this.position && replay.step()) {
      if (this.speed > MAX_SPEED_WITH_EVENTS || replay.build !== build) continue;
      for (const { name, values } of replay.events(this.player)) {
        for (const listener of this.listeners) listener(name, values);
      }
    }
  }
}
