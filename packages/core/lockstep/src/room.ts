import { ABSENT } from '#core/sim';
import type { Frame, MessageValues, Simulation, WorldState } from '#core/sim';
import { Echo, EncodedEvent, EventBacklog, restoreBacklogs, saveBacklogs } from '#core/snapshot';
import type { Outlet, RoomSync, SyncMember, SyncStart } from '#core/snapshot';
import { BitReader, BitWriter, MalformedError } from '#core/wire';
import type { Body } from '#core/wire';
import { decodeOrder, encodeBody } from './orders.js';
import { RoomLink } from './room-link.js';
import type { LinkSource } from './room-link.js';
import { Scheduler } from './scheduler.js';
import { lockstepSettings } from './settings.js';
import type { LockstepSettings } from './settings.js';
import { encodeSetup, encodeTurn } from './turns.js';
import type { Piece } from './turns.js';

interface LockstepStart extends SyncStart {
  readonly settings?: Partial<LockstepSettings>;
}

/** The room's end of lockstep: it schedules the orders, runs them itself, and tells every client what it ran. */
export class LockstepRoom implements RoomSync, LinkSource {
  readonly state: WorldState;
  readonly settings: LockstepSettings;
  private members: readonly SyncMember[] = [];
  /** By player: the member whose orders the scheduler has. */
  private readonly memberIds: number[];
  /** By member. A client fires events from its own run, but a load skips ticks. */
  private backlogs = new Map<number, EventBacklog>();
  private readonly scheduler: Scheduler;
  private readonly links = new Set<RoomLink>();
  /** By player: the one link whose orders count. */
  private readonly activeLinks: (RoomLink | undefined)[] = [];
  private pieces: readonly Piece[] = [];
  private hashedTick = -1;
  private lastHash = 0;

  constructor(
    private readonly simulation: Simulation,
    { settings, saved, occupants }: LockstepStart,
  ) {
    this.state = simulation.state;
    this.memberIds = occupants.map((id, player) => (this.state.presence[player] === ABSENT ? 0 : id));
    this.settings = lockstepSettings(simulation.layout.lockstep!, settings);
    this.scheduler = new Scheduler(this.state, this.settings);
    // Orders that were saved under another schema cannot be read, and their clients start again.
    const { hash } = simulation.migratedFrom ?? simulation.layout;
    if (saved && hash === simulation.layout.hash) this.restore(new BitReader(saved));
  }

  get packetsPerSecond(): number {
    return this.settings.packetsPerSecond;
  }

  get hash(): number {
    if (this.hashedTick !== this.state.tick) this.lastHash = this.simulation.hash();
    this.hashedTick = this.state.tick;
    return this.lastHash;
  }

  setMembers(members: readonly SyncMember[]): void {
    const { backlogs, memberIds } = this;
    this.members = members.filter(({ isPerson }) => isPerson);
    this.backlogs = new Map(this.members.map(({ id }) => [id, backlogs.get(id) ?? new EventBacklog()]));
    for (let player = 1; player < memberIds.length; player++) {
      const id = members.find((member) => member.player === player)?.id ?? 0;
      if (memberIds[player] === id) continue;
      memberIds[player] = id;
      this.activeLinks[player] = undefined;
      this.scheduler.vacate(player);
    }
  }

  open({ id, player }: SyncMember, outlet: Outlet): Body {
    const { scheduler, state } = this;
    const { applied, orders } = scheduler.seats[player];
    const link = new RoomLink(this, player, outlet, this.backlogs.get(id)!);
    const progress = { tick: state.tick, applied, waiting: orders.length, pieces: scheduler.unfinished };
    link.send(encodeSetup(state.layout, { ...this.settings, ...progress, hash: this.hash }));
    this.links.add(link);
    this.activeLinks[player] = link;
    return link;
  }

  close(body: Body): void {
    this.links.delete(body as RoomLink);
  }

  takeOrder(from: RoomLink, message: Uint8Array): void {
    if (from.player === 0) throw new MalformedError('a spectator gave an order');
    if (this.activeLinks[from.player] === from) this.scheduler.add(from.player, decodeOrder(message, this.state.tick));
  }

  addBotCommand(player: number, type: number, values: MessageValues): void {
    this.scheduler.addBotOrder(player, encodeBody(this.state.layout, type, values));
  }

  fill(frame: Frame, bots?: Uint8Array): void {
    this.pieces = this.scheduler.fill(frame, bots);
  }

  stepped(frame: Frame): void {
    const turn = encodeTurn(this.state.layout, frame, this.pieces);
    for (const link of this.links) link.send(turn);
    for (const event of this.simulation.events) {
      if (event.unreliable) continue;
      const encoded = new EncodedEvent(this.state.layout, event, this.state.tick);
      for (const { id, player } of this.members) {
        if (!event.to || event.to.includes(player)) this.backlogs.get(id)!.add(encoded, Echo.never);
      }
    }
  }

  publish(_running: boolean, nowMs: number): void {
    this.scheduler.packetSent();
    for (const link of this.links) link.prepare(nowMs);
  }

  save(): Uint8Array {
    const writer = new BitWriter();
    this.scheduler.save(writer);
    writer.write(this.state.layout.hash, 32);
    saveBacklogs(writer, this.backlogs);
    return writer.bytes();
  }

  private restore(reader: BitReader): void {
    const { layout } = this.state;
    this.scheduler.restore(reader);
    // A checkpoint of version 1 ends here. Under another schema every client starts again.
    if (reader.bitsLeft > 0 && reader.read(32) === layout.hash) this.backlogs = restoreBacklogs(reader, layout);
  }
}
