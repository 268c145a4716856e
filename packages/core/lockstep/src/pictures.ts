import { lerpWorld, WorldState } from '#core/sim';
import type { EmittedEvent } from '#core/sim';
import { EventPosition } from '#core/snapshot';
import type { MissedEvents, Picture, SyncContext } from '#core/snapshot';

/** An event that no scene has drawn by then is stale, as when the tab was in the background. */
const DRAWN_WITHIN_SECONDS = 0.5;

/** What a client shows of its world: it reports each change once, and interpolates from one tick to the next. */
export class Pictures {
  /** The events of every tick up to this one have been fired. */
  private firedTick = 0;
  /** Until the next tick is shown: entities first seen after this one belong to ticks that a restore undid. */
  private forkTick = Infinity;
  /** The last tick shown, and the one before. */
  private present: WorldState;
  private past: WorldState;
  private readonly drawn: WorldState;
  private drawnIsCurrent = false;
  private readonly keys: Float64Array;
  /** By entity: the first tick shown that had it. */
  private readonly sinceTicks: Int32Array;
  private nextKey = 1;
  private undrawn: (Pick<EmittedEvent, 'type' | 'values'> & { readonly tick: number })[] = [];
  private readonly key = (entity: number): number => this.keys[entity];

  constructor(private readonly context: SyncContext) {
    const blank = () => new WorldState(context.layout);
    [this.present, this.past, this.drawn] = [blank(), blank(), blank()];
    this.keys = new Float64Array(context.layout.maxEntities + 1);
    this.sinceTicks = new Int32Array(this.keys.length);
  }

  get tick(): number {
    return this.present.tick;
  }

  /** Where this client stands in its seat's events. */
  get eventPosition(): EventPosition {
    return Object.assign(new EventPosition(), { tick: this.firedTick, count: Infinity });
  }

  sinceTick(entity: number): number {
    return this.present.alive[entity] ? this.sinceTicks[entity] : this.tick;
  }

  undoAfter(forkTick: number): void {
    this.firedTick = Math.min(this.firedTick, forkTick);
    this.forkTick = Math.min(this.forkTick, forkTick);
  }

  /** For a client that has no world. */
  showTick(tick: number): void {
    this.present.tick = tick;
  }

  /** `missed` has the events of the ticks that a load skipped. */
  show(state: WorldState, events: readonly EmittedEvent[], missed?: MissedEvents): void {
    const { listener, player, layout } = this.context;
    [this.past, this.present] = [this.present, this.past];
    const { past, present } = this;
    present.copyFrom(state);
    this.drawnIsCurrent = false;

    const highWater = Math.max(past.highWater, present.highWater);
    for (let entity = 1; entity <= highWater; entity++) {
      if (this.isSame(entity)) continue;
      if (past.alive[entity]) listener.despawn(entity, 'destroyed');
      this.keys[entity] = present.alive[entity] && this.nextKey++;
      this.sinceTicks[entity] = present.tick;
      if (present.alive[entity]) listener.spawn(entity);
    }
    this.forkTick = Infinity;
    this.firedTick = present.tick;

    if (missed?.gapTick !== undefined) listener.gap(missed.gapTick);
    for (const event of missed?.events ?? []) {
      listener.event(event.type, event.values);
      this.undrawn.push(event);
    }
    const staleTick = present.tick - DRAWN_WITHIN_SECONDS * layout.tickRate;
    this.undrawn = this.undrawn.filter(({ tick }) => tick >= staleTick && tick <= present.tick);
    for (const event of events) {
      if (event.to && !event.to.includes(player)) continue;
      listener.event(event.type, event.values);
      this.undrawn.push({ ...event, tick: present.tick });
    }
  }

  newest(): Picture {
    return { state: this.present, tick: this.tick, key: this.key };
  }

  /** The present tick, with whatever moves `share` of the way there from the tick before. */
  scene(share: number): Picture {
    const { past, present, drawn } = this;
    if (!this.drawnIsCurrent) drawn.copyFrom(present);
    this.drawnIsCurrent = true;
    lerpWorld(drawn, past, present, share);
    for (const { type, values } of this.undrawn.splice(0)) this.context.listener.drawn(type, values);
    return { state: drawn, tick: this.tick + share, key: this.key };
  }

  /** Whether a slot has the occupant that it had on the tick before, or still none. */
  private isSame(entity: number): boolean {
    const { past, present } = this;
    if (past.alive[entity] !== present.alive[entity]) return false;
    if (!present.alive[entity]) return true;
    return past.generation[entity] === present.generation[entity] && this.sinceTicks[entity] <= this.forkTick;
  }
}
