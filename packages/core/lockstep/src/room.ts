import type { Frame, Simulation, WorldState } from '#core/sim';
import type { Outlet, RoomSync } from '#core/snapshot';
import { MalformedError } from '#core/wire';
import type { Body, Run } from '#core/wire';
import { decodeOrder } from './orders.js';
import { RoomLink } from './room-link.js';
import type { LinkSource } from './room-link.js';
import { Scheduler } from './scheduler.js';
import { lockstepSettings } from './settings.js';
import type { LockstepSettings } from './settings.js';
import { encodeSetup, encodeTurn } from './turns.js';
import type { Piece } from './turns.js';

interface LockstepStart {
  readonly settings?: Partial<LockstepSettings>;
  readonly saved?: Uint8Array;
  readonly runs: readonly Run[];
}

/** The room's end of lockstep: it schedules the orders, runs them itself, and tells every client what it ran. */
export class LockstepRoom implements RoomSync, LinkSource {
  readonly state: WorldState;
  readonly settings: LockstepSettings;
  private readonly runs: readonly Run[];
  private readonly scheduler: Scheduler;
  private readonly links = new Set<RoomLink>();
  /** By player: the one link whose orders count. */
  private readonly activeLinks: (RoomLink | undefined)[] = [];
  private pieces: readonly Piece[] = [];
  private hashedTick = -1;
  private lastHash = 0;

  constructor(
    private readonly simulation: Simulation,
    { settings, saved, runs }: LockstepStart,
  ) {
    this.state = simulation.state;
    this.runs = runs;
    this.settings = lockstepSettings(simulation.layout.lockstep!, settings);
    this.scheduler = new Scheduler(this.state, this.settings);
    if (saved) this.scheduler.restore(saved);
  }

  get packetsPerSecond(): number {
    return this.settings.packetsPerSecond;
  }

  get hash(): number {
    if (this.hashedTick !== this.state.tick) this.lastHash = this.simulation.hash();
    this.hashedTick = this.state.tick;
    return this.lastHash;
  }

  open(player: number, outlet: Outlet): Body {
    const { runs, scheduler, state } = this;
    const { applied, orders } = scheduler.seats[player];
    const link = new RoomLink(this, player, outlet);
    const progress = { runs, tick: state.tick, applied, waiting: orders.length, pieces: scheduler.unfinished };
    link.send(encodeSetup(state.layout, { ...this.settings, ...progress, hash: this.hash }));
    this.links.add(link);
    this.activeLinks[player] = link;
    return link;
  }

  close(body: Body): void {
    this.links.delete(body as RoomLink);
  }

  vacate(player: number): void {
    this.activeLinks[player] = undefined;
    this.scheduler.vacate(player);
  }

  takeOrder(from: RoomLink, message: Uint8Array): void {
    if (from.player === 0) throw new MalformedError('a spectator gave an order');
    if (this.activeLinks[from.player] === from) this.scheduler.add(from.player, decodeOrder(message, this.state.tick));
  }

  fill(frame: Frame): void {
    this.pieces = this.scheduler.fill(frame);
  }

  stepped(frame: Frame): void {
    const turn = encodeTurn(this.state.layout, frame, this.pieces);
    for (const link of this.links) link.send(turn);
  }

  publish(_running: boolean, nowMs: number): void {
    this.scheduler.packetSent();
    for (const link of this.links) link.prepare(nowMs);
  }

  save(): Uint8Array {
    return this.scheduler.save();
  }
}
