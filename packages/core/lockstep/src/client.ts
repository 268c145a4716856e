import { mapEntities } from '#core/sim';
import type { MessageValues } from '#core/sim';
import type { ClientSync, Outlet, Picture, SyncContext } from '#core/snapshot';
import type { Body } from '#core/wire';
import { ClientLink } from './client-link.js';
import { SharedClock } from './clock.js';
import { MAX_TICKS_AT_ONCE } from './limits.js';
import { OrderOutbox } from './outbox.js';
import { Pictures } from './pictures.js';
import { Replica } from './replica.js';
import { lockstepSettings } from './settings.js';

/** A client's end of lockstep: it sends orders, and runs the room's turns by the shared clock. */
export class LockstepClient implements ClientSync {
  /** A client that missed no turn needs nothing from the room in order to go on. */
  readonly resumable = false;
  private readonly clock: SharedClock;
  private readonly outbox: OrderOutbox;
  private readonly pictures: Pictures;
  private readonly replica: Replica;
  private link: ClientLink | undefined;

  constructor(private readonly context: SyncContext) {
    const { layout } = context;
    this.clock = new SharedClock(layout.tickRate, lockstepSettings(layout.lockstep!));
    this.outbox = new OrderOutbox(layout);
    this.pictures = new Pictures(context);
    this.replica = new Replica(context, this.pictures);
  }

  get hasAllRows(): boolean {
    return this.replica.tick !== undefined;
  }

  open(outlet: Outlet, forkTick: number): Body {
    const { context, clock, outbox, replica } = this;
    outbox.undoAfter(forkTick);
    replica.undoAfter(forkTick);
    const link: ClientLink = new ClientLink(context.layout, replica, {
      setUp(setup) {
        clock.settings = setup;
        clock.forget();
        replica.connect(outlet, setup);
        for (const order of outbox.resume(setup)) link.send(order);
        context.stats.sendRate = setup.packetsPerSecond;
        context.stats.interpolationDelayMs = clock.marginMs;
      },
      turn(turn) {
        replica.addTurn(turn);
        for (const { sender } of turn.commands) if (sender === context.player) outbox.tookEffect();
      },
      arrived: (nowMs) => clock.arrived(replica.newestTick, nowMs),
    });
    return (this.link = link);
  }

  advance(nowMs: number): boolean {
    this.play(nowMs);
    return this.clock.takeSend(nowMs);
  }

  get nextWakeMs(): number {
    const { clock, replica } = this;
    const hasTurn = replica.tick !== undefined && replica.tick < replica.newestTick;
    return Math.min(clock.nextSendMs, hasTurn ? clock.timeOf(replica.tick! + 1) : Infinity);
  }

  /** A lockstep game has commands alone. */
  setInput(): void {}

  command(type: number, values: MessageValues, nowMs: number): void {
    const seenTick = this.pictures.tick;
    const sinceTicks = new Map<number, number>();
    mapEntities(this.context.layout.commands[type], values, (entity) => {
      sinceTicks.set(entity, this.pictures.sinceTick(entity));
      return entity;
    });
    const order = this.outbox.add({ seenTick, dueTick: this.clock.dueTick(nowMs, seenTick), type, values, sinceTicks });
    this.link?.send(order);
  }

  newest(): Picture {
    return this.pictures.newest();
  }

  scene(nowMs: number): Picture {
    const { stats, phase } = this.context;
    const heldUp = !this.play(nowMs);
    stats.frames++;
    if (heldUp && phase === 'playing') stats.extrapolatedFrames++;
    return this.pictures.scene(Math.min(Math.max(this.clock.playTick - this.pictures.tick, 0), 1));
  }

  /** Runs the ticks that are due. Returns false if one is due whose turn has not come. */
  private play(nowMs: number): boolean {
    const { clock, replica, pictures, context } = this;
    const shownTick = pictures.tick;
    const onTime = clock.play(nowMs, replica.newestTick);
    replica.resync();
    if (!context.game && replica.connected) pictures.showTick(replica.newestTick);
    const lastTick = Math.min(Math.floor(clock.playTick), replica.newestTick, (replica.tick ?? 0) + MAX_TICKS_AT_ONCE);
    while (replica.tick !== undefined && replica.tick < lastTick) replica.step();
    if (pictures.tick !== shownTick) {
      if (replica.connected) this.outbox.caughtUp();
      context.stats.snapshots++;
      context.listener.snapshot(pictures.tick);
    }
    return onTime;
  }
}
