// What goes wrong. Faults overlap, and each heals by itself: a dead node is replaced, and a cut is joined again.
import { LEASE_MS } from '#server/cluster';
import { SUSPECTS_BY_RESTORE } from '../../packages/server/host/src/limits.js';

/** What a fault may excuse. `service`: a request that fails. `storage`: also a change that was answered for, and not stored. */
const FAULTS = {
  'kill host': { troubles: 'service', strike: (faults) => faults.killHost({ silently: false }) },
  'lose machine': { troubles: 'service', strike: (faults) => faults.killHost({ silently: true }) },
  'drain host': { troubles: 'service', strike: (faults) => faults.drainHost() },
  'freeze host': { troubles: 'storage', strike: (faults) => faults.freeze(faults.cluster.liveHosts) },
  'removal in a move': { troubles: 'service', strike: (faults) => faults.crossTakeovers(faults.drainHost()) },
  'removal in a failover': { troubles: 'storage', strike: (faults) => faults.crossTakeovers(faults.freezeOwner()) },
  'lose thread': { troubles: 'service', strike: (faults) => faults.loseThread() },
  'kill lobby': { troubles: 'service', strike: (faults) => faults.killLobby() },
  'freeze lobby': { troubles: 'service', strike: (faults) => faults.freeze(faults.cluster.liveLobbies) },
  'slow directory': { troubles: 'storage', strike: (faults) => faults.slowRedis() },
  'silent directory': { troubles: 'storage', strike: (faults) => faults.freeze([faults.cluster.redis.process]) },
  'directory down': { troubles: 'storage', strike: (faults) => faults.stopRedis() },
  'directory fails over': { troubles: 'storage', strike: (faults) => faults.promoteReplica() },
  'directory from a dump': { troubles: 'storage', isAlone: true, strike: (faults) => faults.restoreDump() },
  'cut host off': { troubles: 'storage', strike: (faults) => faults.isolateHost() },
  'cut from directory': { troubles: 'storage', strike: (faults) => faults.cutFromRedis() },
  'cut one link': { troubles: 'storage', strike: (faults) => faults.cutLink() },
  'split cluster': { troubles: 'storage', strike: (faults) => faults.split() },
  'back end down': { troubles: 'service', strike: (faults) => faults.cutBackEnd() },
  'cut player': { troubles: 'service', strike: (faults) => faults.cutPlayer() },
  'crash player': { troubles: 'service', strike: (faults) => faults.crashPlayer() },
};
export const FAULT_NAMES = Object.keys(FAULTS);
export const troublesStorage = (name) => FAULTS[name].troubles === 'storage';

/** From shorter than any deadline to several leases. */
const DURATIONS_MS = [300, 1200, 2500, 4000, 8000];
/** Hosts have written their rooms again by then. */
const REFILL_MS = 3000;
/** Time for a player's request to overtake a claim, and less than an answer waits for its write. */
const MAX_CLAIM_DELAY_MS = 400;

export class Faults {
  readonly cluster;
  private readonly chance;
  private readonly struck = [];

  constructor(private readonly trial) {
    this.cluster = trial.cluster;
    this.chance = trial.chance;
  }

  get count() {
    return this.struck.length;
  }

  /** A fault that finds nothing to strike does not count. */
  strike(name) {
    const { timeline } = this.cluster;
    const { troubles, isAlone, strike } = FAULTS[name];
    const lasting = this.struck.filter(({ endMs }) => endMs === Infinity);
    if (lasting.some((other) => isAlone || other.isAlone)) return;
    if (this.isAnyMatchOnLastTry()) return;
    this.name = name;
    const healing = strike(this);
    if (!healing) return;
    const fault = { name, troubles, isAlone, startMs: timeline.nowMs, endMs: Infinity };
    fault.healed = healing.then(() => (fault.endMs = timeline.nowMs));
    this.struck.push(fault);
  }

  healed() {
    return Promise.all(this.struck.map(({ healed }) => healed));
  }

  hasTroubled(what, sinceMs, untilMs = Infinity) {
    return this.struck.some(
      ({ troubles, startMs, endMs }) => endMs >= sinceMs && startMs <= untilMs && [troubles, 'service'].includes(what),
    );
  }

  /** A match whose host dies soon after each of several restores is taken for the cause, and ended on purpose. */
  private isAnyMatchOnLastTry() {
    const counts = this.cluster.liveHosts.flatMap(({ host: { rooms } }) => [
      ...rooms.openRooms.map(({ record }) => record.restoresInARow),
      ...rooms.arriving.values(),
    ]);
    return counts.some((count) => count >= SUSPECTS_BY_RESTORE.length);
  }

  private note(text) {
    this.cluster.timeline.note('FAULT', `${this.name}: ${text}`);
  }

  private lasting(what) {
    const ms = Math.round(this.chance.pick(DURATIONS_MS) * (0.5 + this.chance.random()));
    this.note(`${what}, for ${ms} ms`);
    return ms;
  }

  /** One with rooms, if there is one. */
  private pickHost() {
    const { liveHosts } = this.cluster;
    const busy = liveHosts.filter(({ manager }) => manager.matches.size > 0);
    return this.chance.pick(busy.length > 0 ? busy : liveHosts);
  }

  private replace(process, start) {
    if (process.isReplaced) return Promise.resolve();
    process.isReplaced = true;
    return this.cluster.timeline.sleep(this.chance.below(3000)).then(start);
  }

  killHost(how) {
    const process = this.pickHost();
    if (!process) return;
    this.note(process.name);
    process.kill(how);
    return this.replace(process, () => this.cluster.startHost());
  }

  /** SIGTERM, with a successor that is started at about the same time. */
  drainHost() {
    const process = this.pickHost();
    if (!process || process.isReplaced) return;
    this.note(process.name);
    if (this.chance.oneIn(2)) this.cluster.deploy();
    const exited = new Promise((resolve) => {
      process.run(() => process.host.shutdown().then(() => process.kill()));
      const poll = () => (process.isDead ? resolve() : process.timeline.after(100, poll));
      poll();
    });
    return Promise.all([exited, this.replace(process, () => this.cluster.startHost())]);
  }

  /** For long enough to lose its rooms. */
  freezeOwner() {
    const process = this.pickHost();
    if (!process || process.isFrozen) return;
    this.note(process.name);
    process.freeze(3 * LEASE_MS);
    return this.cluster.timeline.sleep(3 * LEASE_MS);
  }

  /**
   * While that fault lasts, each claim on a room is overtaken: the old owner wakes, and members leave or kick. By chance
   * alone a request would hardly ever meet the millisecond between a new owner's read and its claim.
   */
  crossTakeovers(healing) {
    const { chance, cluster, trial } = this;
    const watch = ({ id, host }) => {
      cluster.timeline.after(0, () => {
        cluster.liveHosts.find((process) => process.host.id === host)?.thaw?.();
        for (const person of trial.people) if (chance.oneIn(2)) person.removeSeatFrom(id);
      });
      return chance.below(MAX_CLAIM_DELAY_MS);
    };
    if (healing) cluster.redis.claimWatchers.add(watch);
    return healing?.then(() => cluster.redis.claimWatchers.delete(watch));
  }

  loseThread() {
    const process = this.pickHost();
    const match = process && this.chance.pick([...process.manager.matches].filter(({ live }) => live));
    if (!match) return;
    this.note(`${match.id} on ${process.name}`);
    process.run(() => match.thread.lose());
    return Promise.resolve();
  }

  killLobby() {
    const process = this.chance.pick(this.cluster.liveLobbies);
    if (!process) return;
    this.note(process.name);
    process.kill({ silently: this.chance.oneIn(3) });
    return this.replace(process, () => this.cluster.startLobby());
  }

  freeze(processes) {
    const process = this.chance.pick(processes.filter(({ isFrozen }) => !isFrozen));
    if (!process) return;
    const ms = this.lasting(process.name);
    process.freeze(ms);
    return this.cluster.timeline.sleep(ms);
  }

  slowRedis() {
    const { redis, timeline } = this.cluster;
    if (redis.slownessMs > 0) return;
    redis.slownessMs = this.chance.pick([50, 300, 1500]);
    return timeline.sleep(this.lasting(`by up to ${redis.slownessMs} ms`)).then(() => (redis.slownessMs = 0));
  }

  stopRedis() {
    const { redis, timeline } = this.cluster;
    if (redis.isDown || redis.replica) return;
    redis.goDown();
    return timeline.sleep(this.lasting('with its data kept')).then(() => redis.comeUp());
  }

  /** As Sentinel does it: a replica that has fallen behind becomes the primary. */
  promoteReplica() {
    const { redis, timeline } = this.cluster;
    if (redis.isDown || redis.replica) return;
    redis.replica = redis.store.snapshot();
    return timeline.sleep(this.lasting('the replica lags')).then(async () => {
      await this.goBackTo(redis.replica);
      redis.replica = undefined;
    });
  }

  /** Only hosts know what came after the dump, so no other fault may strike until they have written it again. */
  restoreDump() {
    const { redis, timeline } = this.cluster;
    // No host knows a world that sleeps, so a dump takes it back: that is for backups to bound.
    if (this.cluster.games.has('realm')) return;
    const dump = this.chance.oneIn(3) ? undefined : redis.store.snapshot();
    return timeline
      .sleep(this.lasting(dump ? 'the dump ages' : 'it has no dump'))
      .then(() => this.goBackTo(dump))
      .then(() => timeline.sleep(REFILL_MS));
  }

  private async goBackTo(contents) {
    const { redis, timeline } = this.cluster;
    redis.goDown();
    // The wait comes first, since a real Redis dates its new generation from its first call.
    await timeline.sleep(this.chance.below(3000));
    redis.store.goBackTo(contents);
    timeline.note('redis', 'goes back in time');
    await this.trial.checker.noteGoneBack(redis.store);
    redis.comeUp();
  }

  private get servers() {
    const { liveHosts, liveLobbies, redis } = this.cluster;
    return [...liveHosts, ...liveLobbies, redis.process];
  }

  /** From the rest of the cluster. Its UDP players may still reach it. */
  isolateHost() {
    const host = this.pickHost();
    if (!host) return;
    const keepsPlayers = !this.chance.oneIn(3);
    const separates = (from, to) => (from === host || to === host) && !(keepsPlayers && (from.link ?? to.link));
    return this.cut(`${host.name}, ${keepsPlayers ? 'but not' : 'also'} from its players`, separates);
  }

  cutFromRedis() {
    const node = this.chance.pick([this.pickHost(), this.chance.pick(this.cluster.liveLobbies)]);
    return node && this.cutBetween([node], [this.cluster.redis.process]);
  }

  cutLink() {
    const [one, other] = [this.chance.pick(this.servers), this.chance.pick(this.servers)];
    return one !== other && this.cutBetween([one], [other]);
  }

  /** Into two sides. Whoever is on neither, as most players are, reaches both. */
  split() {
    const sides = [[], []];
    for (const server of this.servers) this.chance.pick(sides).push(server);
    for (const { device } of this.trial.people) if (this.chance.oneIn(3)) this.chance.pick(sides).push(device);
    return this.cutBetween(...sides);
  }

  private cutBetween(near, far) {
    const direction = this.chance.pick(['<->', '<->', '->', '<-']);
    const goes = (from, to) => near.includes(from) && far.includes(to);
    const separates = (from, to) => (direction !== '<-' && goes(from, to)) || (direction !== '->' && goes(to, from));
    const names = (side) => side.map(({ name }) => name).join(' ');
    return this.cut(`${names(near)} ${direction} ${names(far)}`, separates);
  }

  cutBackEnd() {
    return this.cutBetween([this.trial.backEnd.process], this.servers);
  }

  cutPlayer() {
    const { device } = this.chance.pick(this.trial.people);
    return this.cut(device.name, (from, to) => from === device || to === device);
  }

  crashPlayer() {
    const person = this.chance.pick(this.trial.people);
    this.note(person.device.name);
    person.start();
    return Promise.resolve();
  }

  private cut(what, separates) {
    const { network, timeline } = this.cluster;
    network.cuts.add(separates);
    return timeline.sleep(this.lasting(what)).then(() => network.cuts.delete(separates));
  }
}
