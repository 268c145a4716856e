import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import { ApiError, type RoomStats } from '#core/api';
import { memberWith, requireMember } from '#core/seats';
import { DirectoryError, newSecret, NotOwnerError, sameSecret, within } from '#server/cluster';
import type { CommandAnswer, HostLease, HostService, NewRoom, RoomRecord } from '#server/cluster';
import { MACHINE_ID, MatchStartError, NoCapacityError } from '#server/runtime';
import { Adoption } from './adoption.js';
import type { HostContext, HostOptions } from './context.js';
import { Drain } from './drain.js';
import { restore } from './failover.js';
import { FrameLog } from './frame-log.js';
import { LeaseKeeper } from './lease.js';
import { CLOSE_TIMEOUT_MS, LAST_DELIVERIES_MS, WARMING_TIMEOUT_MS } from './limits.js';
import { registerHostMetrics } from './metrics.js';
import type { HostedRoom } from './room.js';
import { RoomTable } from './room-table.js';
import { createRoom, endOrphan } from './starter.js';
import { upgrade } from './supervisor.js';
import { Upkeep } from './upkeep.js';

type RequestOf<M extends keyof HostService> = Parameters<HostService[M]>[0];

/** The owner of some rooms, and the only writer of their seats. */
export class Host implements HostService {
  readonly id: string;
  readonly log: Logger;
  private readonly secret: string;
  private readonly context: HostContext;
  private readonly rooms = new RoomTable();
  private readonly adoption: Adoption;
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
    const base = { ...options, id: this.id, metrics, rooms };
    this.context = { ...base, frameLog: new FrameLog(base), deliverResults: () => this.upkeep.deliverNow() };
    this.adoption = new Adoption(this.context);
    this.drainer = new Drain(this.context);
    this.lease = new LeaseKeeper(this.context, () => this.describe());
    this.upkeep = new Upkeep(this.context, this.lease);
  }

  /** Not while it would replace a build that passed its check by one that failed, so that a rollout stops here. */
  get ready(): boolean {
    const { games, failedBuilds, pool } = this.context;
    const isWorse = [...games.values()].some(({ id, build }) => failedBuilds?.has(build) && pool.hasCheckedBuild(id));
    return this.url !== undefined && !this.drainer.started && !isWorse;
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
    // A keyed create that is made again keeps its id.
    return this.takeOn(
      request.id,
      async () => this.rooms.peek(request.id)?.record ?? createRoom(this.context, request),
    );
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
      const byMember = [...match.transports()].flatMap(([tokenHash, transport]) => {
        const member = memberWith(record, tokenHash);
        return member ? [[member.id, transport]] : [];
      });
      return { ...match.stats(), transports: Object.fromEntries(byMember) };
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
      if (!this.rooms.peek(roomId)) await restore(this.context, roomId);
    });
  }

  closeAsleep({ roomId }: RequestOf<'closeAsleep'>): Promise<void> {
    return this.takeOn(roomId, async () => {
      const record = await this.context.directory.room(roomId);
      if (!record?.asleepUntilMs || record.end || this.rooms.peek(roomId)) throw new NotOwnerError();
      await endOrphan(this.context, record, { reason: 'closed' });
    });
  }

  async ping(): Promise<void> {
    this.lease.noteLobbyContact();
  }

  async prepare({ roomId }: RequestOf<'prepare'>): Promise<void> {
    await this.takeOn(roomId, () => this.adoption.prepare(roomId));
    // The spare threads are replaced now, and not while the match is paused.
    await within(this.context.clock, WARMING_TIMEOUT_MS, this.context.manager.warm());
  }

  adopt({ roomId, epoch }: RequestOf<'adopt'>): Promise<void> {
    return this.takeOn(roomId, () => this.adoption.adopt(roomId, epoch));
  }

  async drain(): Promise<void> {
    this.drainer.start();
    this.adoption.cancelAll();
    await this.lease.renew();
  }

  /** Call it after replacing a game in `games`. Resolves once no match runs an older build. */
  async gamesChanged(): Promise<void> {
    await this.lease.renew();
    await this.context.pool.refresh();
    await this.rooms.settled();
    await Promise.all(this.rooms.openRooms.map((room) => room.exclusively(upgrade)));
  }

  private async closed(room: HostedRoom): Promise<RoomRecord> {
    await within(this.context.clock, CLOSE_TIMEOUT_MS, room.over);
    const record = await room.settledRecord();
    if (!record.end) throw new ApiError('unavailable', 'The room is closing, but its end is not stored yet.');
    return record;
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
    const games = Array.from(this.context.games.values(), ({ id, build, layout }) => ({
      id,
      build,
      schemaHash: layout.stateHash,
      layoutHash: layout.hash,
      passedCheck: !this.context.failedBuilds?.has(build),
    }));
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
