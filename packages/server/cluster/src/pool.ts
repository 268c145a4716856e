import type { Logger } from 'pino';
import { Gauge, type Registry } from 'prom-client';
import { ApiError } from '#core/api';
import { repeat, type Clock } from './clock.js';
import { coalesce } from './concurrency.js';
import type { Directory } from './directory/directory.js';
import type { HostEntry, RoomRecord } from './directory/records.js';
import {
  LEASE_MS,
  LEASE_RENEWAL_MS,
  LOADS_PER_READ,
  MAX_CHECKPOINT_SPACING,
  ROOMS_PER_CHECKPOINT_SPACING,
  MAX_PLACEMENT_ATTEMPTS,
  MIN_RESTORE_HEADROOM,
  PLACEMENT_MEMORY_MS,
} from './limits.js';
import { HostUnreachableError, type HostService } from './service.js';

/** What a room needs of a host. */
interface Needs {
  /** Undefined if any host will do. */
  readonly game?: string;
  /** The room, unless it is a new one. */
  readonly stored?: RoomRecord;
  readonly except?: readonly string[];
}

/** Of the hosts that take new rooms. */
export interface Capacity {
  readonly cores: number;
  /** Their mean, from 0 to 1. */
  readonly headroom: number;
}

export const restoreNeeds = (stored: RoomRecord): Needs => ({ game: stored.settings.game, stored });

const offerAt = ({ games }: HostEntry, game: string | undefined) => games.find(({ id }) => id === game);

/** Whether the host would neither have to migrate the match, nor to look for its build among the stored ones. */
function fits(host: HostEntry, { settings, schemaHash, build, needsSameBuild }: RoomRecord): boolean {
  const offer = offerAt(host, settings.game)!;
  return [offer.schemaHash, offer.layoutHash].includes(schemaHash) && (!needsSameBuild || offer.build === build);
}

/** How many times further apart than usual a cluster of this many rooms takes its checkpoints. */
export const checkpointSpacing = (rooms: number): number =>
  Math.min(MAX_CHECKPOINT_SPACING, Math.max(1, Math.ceil(rooms / ROOMS_PER_CHECKPOINT_SPACING)));

export const otherVersion = (): ApiError =>
  new ApiError('no_capacity', 'No server runs the version of the game that this match needs.');

interface PoolOptions {
  readonly directory: Directory;
  readonly clock: Clock;
  /** How a host in another process is called. */
  readonly connect: (host: HostEntry) => HostService;
  readonly log: Logger;
  readonly registry: Registry;
}

/** One node's view of the hosts. It is a copy, so rooms can be reached while the directory is away. */
export class HostPool {
  private entries: HostEntry[] = [];
  private liveIds = new Set<string>();
  /** They outlast their entries briefly, in case the directory has lost those. */
  private readonly services = new Map<string, { service: HostService; seenAtMs: number }>();
  private readonly recentPlacements = new Map<string, number>();
  private readonly listeners: (() => void)[] = [];
  private directoryUp = true;
  private readAtMs = -Infinity;
  private stopPolling: (() => void) | undefined;
  private readonly sharedRefresh = coalesce(() => this.refresh());

  constructor(private readonly options: PoolOptions) {
    const registers = [options.registry];
    const up: Gauge = new Gauge({
      name: 'roomkeep_directory_up',
      help: '1 while this node can reach the directory',
      registers,
      collect: () => up.set(Number(this.directoryUp)),
    });
    const hosts: Gauge = new Gauge({
      name: 'roomkeep_hosts',
      help: 'Hosts that this node knows of. A lapsed one stopped renewing its lease in the last ten minutes',
      labelNames: ['state'],
      registers,
      collect: () => {
        hosts.set({ state: 'live' }, this.entries.filter((host) => host.live).length);
        hosts.set({ state: 'lapsed' }, this.entries.filter((host) => !host.live).length);
      },
    });
  }

  async start(): Promise<void> {
    await this.refresh();
    this.stopPolling = repeat(this.options.clock, LEASE_RENEWAL_MS, () => this.refresh());
  }

  stop(): void {
    this.stopPolling?.();
  }

  /** The host in this process, which is called directly. */
  addLocal(hostId: string, service: HostService): void {
    this.services.set(hostId, { service, seenAtMs: Infinity });
  }

  /** Whether the last read of the directory worked. If not, the hosts are as they were when it was last reached. */
  get isCurrent(): boolean {
    return this.directoryUp;
  }

  hosts(): HostEntry[] {
    return this.entries;
  }

  isLive(hostId: string): boolean {
    return this.liveIds.has(hostId);
  }

  /** By a fresh read, which callers share. False while the directory is away. */
  async hasLapsed(hostId: string): Promise<boolean> {
    return (await this.sharedRefresh()) && !this.isLive(hostId);
  }

  /** Whether a command would be answered without a failover. */
  canReach({ host, asleepUntilMs }: RoomRecord): boolean {
    return asleepUntilMs !== undefined || this.isLive(host);
  }

  /** Those that take new rooms. */
  openHosts(): HostEntry[] {
    return this.entries.filter(({ live, draining }) => live && !draining);
  }

  /** Whether a host that takes rooms has a build of the game that passed its start-up check. */
  hasCheckedBuild(game: string | undefined): boolean {
    return this.openHosts().some((host) => offerAt(host, game)?.passedCheck);
  }

  takesRooms(service: HostService): boolean {
    return this.openHosts().some(({ id }) => this.services.get(id)?.service === service);
  }

  roomCount(): number {
    return this.entries.reduce((sum, { live, rooms }) => sum + (live ? rooms : 0), 0);
  }

  /** By all the hosts on that machine. */
  coresUsedOn(machine: string): number {
    return this.entries.reduce((sum, host) => sum + (host.live && host.machine === machine ? host.coresUsed : 0), 0);
  }

  /** Undefined while no host takes new rooms. */
  capacity(): Capacity | undefined {
    const open = this.openHosts();
    if (open.length === 0) return undefined;
    const coresByMachine = new Map(open.map(({ machine, cores }) => [machine, cores]));
    return {
      cores: [...coresByMachine.values()].reduce((sum, cores) => sum + cores),
      headroom: open.reduce((sum, { headroom }) => sum + headroom, 0) / open.length,
    };
  }

  /** Called when a host has come, lapsed or gone. */
  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Resolves to whether the directory answered. If it did not, the copy stays as it was. */
  async refresh(): Promise<boolean> {
    const { directory, log } = this.options;
    const entries = await directory.hosts().catch((error: Error) => {
      if (this.directoryUp) log.error(`The directory is away; running matches go on. ${error.message}`);
    });
    if (entries && !this.directoryUp) log.info('The directory is back');
    this.directoryUp = !!entries;
    if (entries) this.update(entries);
    return this.directoryUp;
  }

  /**
   * For lobbies to call at each renewal's interval: it tells the hosts whose lease it does not see renewed that they are
   * not cut off. That of a lobby in a host's own process says nothing, unless there is no other host.
   */
  pingSilentHosts(): void {
    const isStale = this.options.clock.nowMs() - this.readAtMs > 2 * LEASE_RENEWAL_MS;
    for (const { id, live } of this.entries) {
      const known = isStale || !live ? this.services.get(id) : undefined;
      if (known?.seenAtMs === Infinity && this.entries.some((other) => other.live && other.id !== id)) continue;
      known?.service.ping({}).catch(() => {});
    }
  }

  async service(hostId: string): Promise<HostService | undefined> {
    if (!this.services.has(hostId)) await this.refresh();
    return this.services.get(hostId)?.service;
  }

  /** Asks hosts in order of headroom, until one neither lacks capacity nor fails to answer. */
  async place<T>(needs: Needs, ask: (service: HostService, attempt: number) => Promise<T>): Promise<T> {
    const except = [...(needs.except ?? [])];
    let refusal = new ApiError('no_capacity', 'No server can take this room now. Try again shortly.');
    if (!this.best(needs)) await this.refresh();
    for (let attempt = 1; attempt <= MAX_PLACEMENT_ATTEMPTS; attempt++) {
      const host = this.best({ ...needs, except });
      if (!host) break;
      except.push(host.id);
      this.countPlacement(host.id, 1);
      try {
        return await ask(this.services.get(host.id)!.service, attempt);
      } catch (error) {
        if (error instanceof ApiError && error.code === 'no_capacity') refusal = error;
        else if (!(error instanceof HostUnreachableError)) throw error;
      } finally {
        const copyLagMs = Math.floor(this.entries.length / LOADS_PER_READ) * LEASE_RENEWAL_MS;
        this.options.clock.after(PLACEMENT_MEMORY_MS + copyLagMs, () => this.countPlacement(host.id, -1));
      }
    }
    throw refusal;
  }

  /**
   * Leases lag, so a burst is shared out in proportion to headroom. For the same reason a host without any is still
   * asked, last: it refuses by itself if that is still so. A build that failed its check gets a new room only if the
   * game has no other, since the check's random input may reach a fault that players never do.
   */
  private best({ game, stored, except }: Needs): HostEntry | undefined {
    const recent = ({ id }: HostEntry) => this.recentPlacements.get(id) ?? 0;
    const weight = ({ headroom }: HostEntry) => Math.max(headroom, stored ? MIN_RESTORE_HEADROOM : 0);
    const score = (host: HostEntry) =>
      host.id === stored?.host ? -1 : weight(host) / (1 + recent(host)) + (stored && fits(host, stored) ? 2 : 0);
    const mustHavePassed = !stored && this.hasCheckedBuild(game);
    const offers = (host: HostEntry) => (mustHavePassed ? offerAt(host, game)?.passedCheck : offerAt(host, game));
    return this.openHosts()
      .filter((host) => !except?.includes(host.id) && (game === undefined || offers(host)))
      .sort((a, b) => score(b) - score(a) || b.headroom - a.headroom || a.rooms + recent(a) - b.rooms - recent(b))[0];
  }

  private countPlacement(hostId: string, change: number): void {
    const count = (this.recentPlacements.get(hostId) ?? 0) + change;
    if (count > 0) this.recentPlacements.set(hostId, count);
    else this.recentPlacements.delete(hostId);
  }

  private update(entries: HostEntry[]): void {
    const nowMs = this.options.clock.nowMs();
    for (const entry of entries) {
      const known = this.services.get(entry.id) ?? { service: this.options.connect(entry), seenAtMs: nowMs };
      this.services.set(entry.id, { ...known, seenAtMs: Math.max(known.seenAtMs, nowMs) });
    }
    for (const [id, { seenAtMs }] of this.services) if (nowMs - seenAtMs > 2 * LEASE_MS) this.services.delete(id);

    const liveIds = entries.flatMap(({ id, live }) => (live ? id : []));
    const changed = liveIds.length !== this.liveIds.size || liveIds.some((id) => !this.liveIds.has(id));
    this.liveIds = new Set(liveIds);
    this.entries = entries;
    this.readAtMs = nowMs;
    if (changed) for (const listener of this.listeners) listener();
  }
}
