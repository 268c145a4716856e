import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import { ApiError, type RoomStats } from '#api';
import { DirectoryError, type HostLease, type RoomRecord } from '#directory';
import { MatchStartError, NoCapacityError } from '#runtime';
import type { HostContext, HostOptions } from './context.js';
import { Drain } from './drain.js';
import { Failover } from './failover.js';
import { LeaseKeeper } from './lease.js';
import { DEFAULT_RETENTION, DRAIN_SAVING_MS, MIN_SAVING_MS, PRUNE_INTERVAL_MS, SWEEP_INTERVAL_MS } from './limits.js';
import { registerHostMetrics } from './metrics.js';
import { Outbox } from './outbox.js';
import { Reservations } from './reservations.js';
import type { HostedRoom } from './room.js';
import { RoomTable } from './rooms.js';
import { requireAuthority, requirePassword } from './seating.js';
import { hashSecret, newSecret, sameSecret } from './secrets.js';
import { NotOwnerError, type CreateRequest, type Grant, type JoinRequest, type PeerService } from './service.js';
import { offerOf, Starter } from './starter.js';
import { repeat, within } from './timing.js';

type RequestOf<M extends keyof PeerService> = Parameters<PeerService[M]>[0];

/** The owner of some rooms, and the only writer of their seats. */
export class Host implements PeerService {
  readonly id = randomBytes(5).toString('hex');
  readonly log: Logger;
  private readonly secret = newSecret();
  private readonly context: HostContext;
  private readonly rooms = new RoomTable();
  private readonly reservations = new Reservations();
  private readonly starter: Starter;
  private readonly failover: Failover;
  private readonly drainer: Drain;
  private readonly lease: LeaseKeeper;
  private readonly outbox: Outbox;
  private url: string | undefined;
  private stopChores: (() => void)[] = [];
  private draining: Promise<void> | undefined;

  constructor(options: HostOptions) {
    const { rooms } = this;
    const metrics = registerHostMetrics(options.registry, () => this.describe());
    this.log = options.log;
    this.context = { ...options, id: this.id, metrics };
    this.starter = new Starter(this.context, rooms, {
      ended: (room) => {
        rooms.markEnded(room);
        void room.journal.write().then(() => this.outbox.deliverDue().catch(this.choreFailed));
      },
      gone: (room) => rooms.remove(room),
      interrupted: (room) => void rooms.exclusively(room.record.id, () => this.starter.restart(room)),
    });
    this.failover = new Failover(this.context, rooms, this.starter);
    this.drainer = new Drain(this.context, rooms, this.starter);
    this.outbox = new Outbox(this.context);
    const republish = () => rooms.all.forEach((room) => void room.journal.write());
    this.lease = new LeaseKeeper(this.context, () => this.describe(), republish);
  }

  get ready(): boolean {
    return this.url !== undefined && !this.draining;
  }

  /** `url` is where other nodes reach this host's internal routes. */
  async start(url: string): Promise<void> {
    const { directory, pool, retention } = this.context;
    this.url = url;
    pool.addLocal(this.id, this);
    await this.lease.start();
    await pool.refresh();
    const prune = () => directory.prune({ ...DEFAULT_RETENTION, ...retention });
    await prune().catch(this.choreFailed);
    this.stopChores = [
      repeat(PRUNE_INTERVAL_MS, prune, this.choreFailed),
      repeat(SWEEP_INTERVAL_MS, () => this.failover.sweep(this.lease.heldForMs), this.choreFailed),
      repeat(SWEEP_INTERVAL_MS, () => this.outbox.deliverDue(), this.choreFailed),
    ];
  }

  /** Moves or saves every room, and resolves by the drain's deadline. */
  async shutdown(): Promise<void> {
    const { pool, drainTimeoutMs } = this.context;
    const deadlineMs = performance.now() + drainTimeoutMs;
    const leftMs = () => deadlineMs - performance.now();
    await this.drain();
    // With nobody to take them, the sooner that this process has gone, the sooner its successor resumes them.
    const alone = (await pool.refresh()) && !pool.hosts().some((host) => host.live && !host.draining);
    if (!alone) await within(leftMs() - Math.min(DRAIN_SAVING_MS, drainTimeoutMs / 2), this.draining!);
    for (const stop of this.stopChores) stop();

    const finish = async () => {
      await this.drainer.saveAll();
      await Promise.all(this.rooms.all.map((room) => room.journal.hasStoredEnd || room.journal.write()));
    };
    await within(Math.max(leftMs(), MIN_SAVING_MS), finish());
    await within(Math.min(leftMs(), DRAIN_SAVING_MS), this.outbox.settled());
    for (const room of this.rooms.all) room.letGo();
    await this.lease.release();
  }

  isSecret(secret: string): boolean {
    return sameSecret(secret, this.secret);
  }

  create(request: CreateRequest): Promise<{ room: RoomRecord; creatorKey: string }> {
    return this.takeOn(request.id, async () => {
      const creatorKey = newSecret();
      const { record } = await this.starter.create(request, hashSecret(creatorKey));
      return { room: record, creatorKey };
    });
  }

  async join(request: JoinRequest): Promise<Grant[]> {
    const { roomId } = request;
    await this.rooms.use(roomId, (room) => room.live && requirePassword(room.record, request));
    for (;;) {
      const grants = await this.changeRoom(roomId, ({ live }) => live.seats.join(request));
      if (grants) return grants;
    }
  }

  rejoin({ roomId, token }: RequestOf<'rejoin'>): Promise<Grant> {
    return this.rooms.use(roomId, ({ live }) => live.seats.rejoin(token));
  }

  leave({ roomId, token }: RequestOf<'leave'>): Promise<void> {
    return this.changeRoom(roomId, ({ live }) => live.seats.leave(token));
  }

  kick({ roomId, by, seatId }: RequestOf<'kick'>): Promise<void> {
    return this.changeRoom(roomId, ({ live, record }) => {
      requireAuthority(record, by);
      live.seats.kick(seatId);
    });
  }

  releaseStart({ roomId, by }: RequestOf<'releaseStart'>): Promise<void> {
    return this.changeRoom(roomId, ({ live, record }) => {
      requireAuthority(record, by);
      live.seats.releaseStart();
    });
  }

  close({ roomId, by }: RequestOf<'close'>): Promise<RoomRecord> {
    return this.rooms.use(roomId, async (room) => {
      requireAuthority(room.record, by);
      room.end('closed');
      await room.over;
      if (!room.record.end || (await room.journal.writePromptly()) === 'superseded') throw new NotOwnerError();
      return room.record;
    });
  }

  room({ roomId }: RequestOf<'room'>): Promise<RoomRecord> {
    return this.rooms.use(roomId, ({ record }) => record);
  }

  stats({ roomId }: RequestOf<'stats'>): Promise<RoomStats> {
    return this.rooms.use(roomId, ({ live }) => ({ ...live.match.stats() }));
  }

  attachRelay({ roomId, token }: RequestOf<'attachRelay'>, socket: WebSocket): Promise<void> {
    return this.rooms.use(roomId, ({ live }) => live.seats.attach(token, socket));
  }

  restore({ roomId, token }: RequestOf<'restore'>): Promise<void> {
    return this.takeOn(roomId, async () => {
      if (!this.rooms.peek(roomId)) await this.failover.restore(roomId, token);
    });
  }

  prepare({ roomId, game }: RequestOf<'prepare'>): Promise<void> {
    return this.takeOn(roomId, async () => {
      this.reservations.take(roomId)?.cancel();
      this.reservations.hold(roomId, await this.context.manager.reserve({ id: roomId, game: this.starter.game(game) }));
    });
  }

  adopt({ roomId, epoch }: RequestOf<'adopt'>): Promise<void> {
    const reservation = this.reservations.take(roomId);
    return this.takeOn(roomId, async () => {
      const record = await this.context.directory.room(roomId);
      if (record?.epoch !== epoch) throw new NotOwnerError();
      await this.starter.takeOver(record, 'drain', reservation);
    }).finally(() => {
      if (!this.rooms.peek(roomId)?.isRunning) reservation?.cancel();
    });
  }

  async drain(): Promise<void> {
    if (this.draining) return;
    this.log.info({ rooms: this.rooms.openRooms.length }, 'draining');
    this.draining = this.drainer.moveAll();
    await this.lease.renew();
  }

  /** Work that gives this host another room. Its failures become refusals that a player can be shown. */
  private async takeOn<T>(roomId: string, work: () => Promise<T>): Promise<T> {
    try {
      return await this.rooms.exclusively(roomId, async () => {
        if (this.draining) throw new ApiError('no_capacity', 'The server is shutting down. Try again shortly.');
        return work();
      });
    } catch (error) {
      if (error instanceof NoCapacityError) throw new ApiError('no_capacity', `${error.message}. Try again shortly.`);
      if (error instanceof DirectoryError) throw new ApiError('unavailable', 'Rooms cannot be opened just now.');
      if (!(error instanceof MatchStartError)) throw error;
      this.log.error({ room: roomId, error: error.message }, 'the match did not start');
      throw new ApiError('internal', "The game failed to start. The server's log says why.");
    }
  }

  /** Answers once the change is stored, so that it outlives this host, and so that a superseded host grants nothing. */
  private changeRoom<T>(roomId: string, change: (room: HostedRoom) => T | Promise<T>): Promise<T> {
    return this.rooms.use(roomId, async (room) => {
      const answer = await change(room);
      if ((await room.journal.writePromptly()) === 'superseded') throw new NotOwnerError();
      return answer;
    });
  }

  private describe(): HostLease {
    const { rooms, maxRooms, headroom } = this.context.manager.load();
    const games = Array.from(this.context.games.values(), offerOf);
    return {
      id: this.id,
      url: this.url ?? '',
      secret: this.secret,
      games,
      rooms,
      maxRooms,
      headroom,
      draining: !!this.draining,
    };
  }

  private readonly choreFailed = (error: Error): void => {
    if (error instanceof DirectoryError) this.context.metrics.directoryFailed('upkeep');
    else this.log.error({ err: error }, 'upkeep failed');
  };
}
