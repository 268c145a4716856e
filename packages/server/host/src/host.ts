import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import { ApiError, type RoomStats } from '#core/api';
import { memberWith, requireMember } from '#core/seats';
import {
  newSecret,
  sameSecret,
  type CommandAnswer,
  type NewRoom,
  DirectoryError,
  NotOwnerError,
  within,
  type HostLease,
  type HostService,
  type RoomRecord,
} from '#server/cluster';
import { MACHINE_ID, MatchStartError, NoCapacityError } from '#server/runtime';
import { offerOf } from './builds.js';
import type { HostContext, HostOptions } from './context.js';
import { Drain } from './drain.js';
import { Failover } from './failover.js';
import { FrameLog } from './frame-log.js';
import { LeaseKeeper } from './lease.js';
import { CLOSE_TIMEOUT_MS, LAST_DELIVERIES_MS, WARMING_TIMEOUT_MS } from './limits.js';
import { registerHostMetrics } from './metrics.js';
import { Reservations } from './reservations.js';
import type { HostedRoom } from './room.js';
import { RoomTable } from './room-table.js';
import { changesSchema } from './schema-change.js';
import { Starter } from './starter.js';
import { Upkeep } from './upkeep.js';

type RequestOf<M extends keyof HostService> = Parameters<HostService[M]>[0];

/** The owner of some rooms, and the only writer of their seats. */
export class Host implements HostService {
  readonly id: string;
  readonly log: Logger;
  private readonly secret: string;
  private readonly context: HostContext;
  private readonly rooms = new RoomTable();
  private readonly reservations: Reservations;
  private readonly starter: Starter;
  private readonly failover: Failover;
  private readonly drainer: Drain;
  private readonly lease: LeaseKeeper;
  private readonly upkeep: Upkeep;
  private url: string | undefined;

  constructor(options: HostOptions) {
    const { rooms } = this;
    const metrics = registerHostMetrics(
      options.registry,
      () => this.describe(),
      () => rooms.openRooms.map(({ backEnd }) => backEnd.undelivered.length),
    );
    this.id = Buffer.from(options.randomBytes(5)).toString('hex');
    this.secret = newSecret(options.randomBytes);
    this.log = options.log;
    this.reservations = new Reservations(options.clock);
    const base = { ...options, id: this.id, metrics };
    this.context = { ...base, frameLog: new FrameLog(base) };
    this.starter = new Starter(this.context, rooms, {
      ended: (room) => rooms.markEnded(room),
      endStored: () => this.upkeep.deliverNow(),
      buildFailed: (room) => this.resume(room),
      worldFailed: (room, error) =>
        void rooms.exclusively(room.record.id, () => this.starter.suspendWorld(room, error)),
      gone: (room) => rooms.remove(room),
      interrupted: (room) => void rooms.exclusively(room.record.id, () => this.starter.restartInterrupted(room)),
      needsRestart: (room) => void rooms.exclusively(room.record.id, () => this.starter.pauseAndRestart(room)),
      idle: (room) => void rooms.exclusively(room.record.id, () => this.starter.putToSleep(room)),
    });
    this.failover = new Failover(this.context, rooms, this.starter);
    this.drainer = new Drain(this.context, rooms, this.starter);
    this.lease = new LeaseKeeper(this.context, () => this.describe(), {
      regained: () => rooms.all.forEach((room) => void room.writer.rewrite().then(() => this.resume(room))),
      cutOff: () => this.pauseAll(),
    });
    this.upkeep = new Upkeep(this.context, this.failover, this.lease);
  }

  get ready(): boolean {
    return this.url !== undefined && !this.drainer.started;
  }

  /** `url` is where other nodes reach this host's internal routes. */
  async start(url: string): Promise<void> {
    this.url = url;
    this.context.pool.addLocal(this.id, this);
    await this.lease.start();
    await this.context.pool.refresh();
    this.upkeep.start();
  }

  /** Moves or saves every room, and resolves by the drain's deadline, to how many it could not. */
  async shutdown(): Promise<number> {
    const { clock, drainTimeoutMs } = this.context;
    const deadlineMs = clock.nowMs() + drainTimeoutMs;
    await this.drain();
    const unsaved = await this.drainer.finish(deadlineMs);
    await within(clock, Math.min(deadlineMs - clock.nowMs(), LAST_DELIVERIES_MS), this.upkeep.stop());
    for (const room of this.rooms.all) room.releaseOwnership();
    await this.lease.release();
    return unsaved;
  }

  isSecret(secret: string): boolean {
    return sameSecret(secret, this.secret);
  }

  create(request: NewRoom): Promise<RoomRecord> {
    return this.takeOn(request.id, async () => (await this.starter.create(request)).record);
  }

  /** Answers once the change is stored, so that it outlives this host, and so that a superseded host grants nothing. */
  command({ roomId, command }: RequestOf<'command'>): Promise<CommandAnswer> {
    return this.rooms.use(roomId, async (room) => {
      if (room.record.end) await room.settledRecord();
      const tickets = room.apply(command);
      if (command.type === 'close') return { room: await this.closed(room), tickets };
      const { record } = room;
      // A rejoin changes nothing that must last, and its player is waiting.
      const written = command.type === 'rejoin' ? 'written' : await room.writer.writePromptly();
      if (written === 'superseded') throw new NotOwnerError();
      // A restore that knew nothing of this member could not say whom their reports are about.
      if (command.type === 'join' && record.reports && (await room.writer.write()) !== 'written') {
        throw new ApiError('unavailable', 'Your seat could not be stored. Try again in a moment.');
      }
      return { room: record, tickets, publicHost: this.context.publicHost };
    });
  }

  send({ roomId, ...command }: RequestOf<'send'>): Promise<void> {
    return this.rooms.use(roomId, (room) => room.send(command));
  }

  owesReports({ roomId, identity }: RequestOf<'owesReports'>): Promise<boolean> {
    return this.rooms.use(roomId, (room) => {
      room.requireOpen();
      return room.backEnd.owes(identity);
    });
  }

  room({ roomId }: RequestOf<'room'>): Promise<RoomRecord> {
    return this.rooms.use(roomId, (room) => room.settledRecord());
  }

  stats({ roomId }: RequestOf<'stats'>): Promise<RoomStats> {
    return this.rooms.use(roomId, ({ match, record }) => {
      const { byToken, fallbacks } = match.transports();
      const byMember = [...byToken].flatMap(([tokenHash, transport]) => {
        const member = memberWith(record, tokenHash);
        return member ? [[member.id, transport]] : [];
      });
      return { ...match.stats(), transports: Object.fromEntries(byMember), fallbacks };
    });
  }

  async offer({ roomId, tokenHash, callerHostId, ...offer }: RequestOf<'offer'>): ReturnType<HostService['offer']> {
    const { gateways, udpAddress } = this.context;
    const { seatKey, port } = await this.rooms.use(roomId, (room) => ({
      seatKey: `${roomId} ${requireMember(room.record, tokenHash).id}`,
      port: room.match.udpPort,
    }));
    const onThisMachine = gateways || callerHostId === this.id;
    const host = udpAddress ?? (onThisMachine ? '127.0.0.1' : new URL(this.url!).hostname.replace(/^\[|\]$/g, ''));
    const room = { host, port };
    return gateways ? { sdp: await gateways.answer({ ...offer, seatKey }, room) } : { seatKey, room };
  }

  attachRelay({ roomId, tokenHash }: RequestOf<'attachRelay'>, socket: WebSocket): Promise<void> {
    return this.rooms.use(roomId, (room) => room.attach(tokenHash, socket));
  }

  restore({ roomId }: RequestOf<'restore'>): Promise<void> {
    return this.takeOn(roomId, async () => {
      if (!this.rooms.peek(roomId)) await this.failover.restore(roomId);
    });
  }

  closeAsleep({ roomId }: RequestOf<'closeAsleep'>): Promise<void> {
    return this.takeOn(roomId, async () => {
      const record = await this.context.directory.room(roomId);
      if (!record?.asleepUntilMs || record.end || this.rooms.peek(roomId)) throw new NotOwnerError();
      await this.starter.endOrphan(record, { reason: 'closed' });
    });
  }

  async ping(): Promise<void> {
    const wasCutOff = this.lease.isCutOff;
    this.lease.noteLobbyContact();
    if (wasCutOff) for (const room of this.rooms.openRooms) this.resume(room);
  }

  async prepare({ roomId }: RequestOf<'prepare'>): Promise<void> {
    const { manager, directory } = this.context;
    await this.takeOn(roomId, async () => {
      const record = await directory.room(roomId);
      if (!record) throw new NotOwnerError();
      const game = await this.starter.builds.choose(record);
      if (changesSchema(record, game)) await this.starter.schemaChanges.tryOut(record, game);
      this.reservations.take(roomId)?.reservation.cancel();
      this.reservations.hold(roomId, { build: game.build, reservation: await manager.reserve({ id: roomId, game }) });
    });
    // The spare threads are replaced now, and not while the match is paused.
    await within(this.context.clock, WARMING_TIMEOUT_MS, manager.warm());
  }

  adopt({ roomId, epoch }: RequestOf<'adopt'>): Promise<void> {
    const readied = this.reservations.take(roomId);
    return this.takeOn(roomId, async () => {
      const record = await this.context.directory.room(roomId);
      if (record?.epoch !== epoch) throw new NotOwnerError();
      await this.starter.takeOver(record, 'drain', readied);
    }).finally(() => {
      const room = this.rooms.peek(roomId);
      if (!room?.isRunning || room.record.build !== readied?.build) readied?.reservation.cancel();
    });
  }

  async drain(): Promise<void> {
    this.drainer.start();
    this.reservations.cancelAll();
    await this.lease.renew();
  }

  /** Call it after replacing a game in `games`. Resolves once no match runs an older build. */
  async gamesChanged(): Promise<void> {
    const { rooms, starter } = this;
    await this.lease.renew();
    await this.context.pool.refresh();
    await rooms.settled();
    await Promise.all(rooms.openRooms.map((room) => rooms.exclusively(room.record.id, () => starter.upgrade(room))));
  }

  private async closed(room: HostedRoom): Promise<RoomRecord> {
    await within(this.context.clock, CLOSE_TIMEOUT_MS, room.over);
    const record = await room.settledRecord();
    if (!record.end) throw new ApiError('unavailable', 'The room is closing, but its end is not stored yet.');
    return record;
  }

  /** Pauses every match, since another host may be running it by now. Each goes on if this host still owns it. */
  private pauseAll(): void {
    const running = this.rooms.openRooms.filter((room) => room.isRunning);
    if (running.length > 0) this.log.error('Neither the directory nor a lobby answers: stopping every match');
    for (const room of running) {
      void this.rooms.exclusively(room.record.id, async () => this.lease.isCutOff && this.starter.pause(room));
    }
  }

  private resume(room: HostedRoom): void {
    if (!room.record.end) void this.rooms.exclusively(room.record.id, () => this.starter.restart(room));
  }

  /** Work that gives this host another room. Its failures become refusals that a player can be shown. */
  private async takeOn<T>(roomId: string, work: () => Promise<T>): Promise<T> {
    try {
      return await this.rooms.exclusively(roomId, async () => {
        if (this.drainer.started) throw new ApiError('no_capacity', 'The server is shutting down. Try again shortly.');
        return work();
      });
    } catch (error) {
      if (error instanceof NoCapacityError) throw new ApiError('no_capacity', `${error.message}. Try again shortly.`);
      if (error instanceof DirectoryError) throw new ApiError('unavailable', 'Rooms cannot be opened just now.');
      if (!(error instanceof MatchStartError)) throw error;
      this.log.error({ room: roomId, error: error.message }, 'The match did not start');
      throw new ApiError('internal', "The game failed to start. The server's log says why.");
    }
  }

  private describe(): HostLease {
    const { rooms, maxRooms, headroom, cores, cpuShare } = this.context.manager.load();
    const games = Array.from(this.context.games.values(), offerOf);
    return {
      id: this.id,
      url: this.url ?? '',
      secret: this.secret,
      games,
      rooms,
      maxRooms,
      headroom,
      machine: MACHINE_ID,
      cores,
      coresUsed: cores * cpuShare,
      draining: this.drainer.started,
    };
  }
}
