// What goes wrong. Faults overlap, and each heals by itself: a dead node is replaced, and a cut is joined again.
import { COMPANY_BY_RESTORE } from '../../packages/server/host/src/limits.js';

/** What a fault may excuse. `service`: a request that fails. `storage`: also a change that was answered for, and not stored. */
const FAULTS = {
  'kill host': { troubles: 'service', strike: (faults) => faults.killHost({ silently: false }) },
  'lose machine': { troubles: 'service', strike: (faults) => faults.killHost({ silently: true }) },
  'drain host': { troubles: 'service', strike: (faults) => faults.drainHost() },
  'freeze host': { troubles: 'storage', strike: (faults) => faults.freeze(faults.cluster.liveHosts) },
  'lose thread': { troubles: 'service', strike: (faults) => faults.loseThread() },
  'kill lobby': { troubles: 'service', strike: (faults) => faults.killLobby() },
  'freeze lobby': { troubles: 'service', strike: (faults) => faults.freeze(faults.cluster.liveLobbies) },
  'slow directory': { troubles: 'storage', strike: (faults) => faults.slowRedis() },
  'silent directory': { troubles: 'storage', strike: (faults) => faults.freeze([faults.cluster.redis.process]) },
  'directory down': { troubles: 'storage', strike: (faults) => faults.stopRedis() },
  'cut player': { troubles: 'service', strike: (faults) => faults.cutPlayer() },
  'crash player': { troubles: 'service', strike: (faults) => faults.crashPlayer() },
};
export const FAULT_NAMES = Object.keys(FAULTS);

/** From shorter than any deadline to several leases. */
const DURATIONS_MS = [300, 1200, 2500, 4000, 8000];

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
    const { troubles, strike } = FAULTS[name];
    if (this.isAnyMatchOnLastTry()) return;
    this.name = name;
    const healing = strike(this);
    if (!healing) return;
    const fault = { name, troubles, startMs: timeline.nowMs, endMs: Infinity };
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
    const liveIds = this.cluster.liveHosts.map(({ host }) => host.id);
    return [...this.trial.checker.rooms.values()].some(
      ({ record }) =>
        record?.restoresInARow >= COMPANY_BY_RESTORE.length && !record.end && liveIds.includes(record.host),
    );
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
    const exited = new Promise((resolve) => {
      process.run(() => process.host.shutdown().then(() => process.kill()));
      const poll = () => (process.isDead ? resolve() : process.timeline.after(100, poll));
      poll();
    });
    return Promise.all([exited, this.replace(process, () => this.cluster.startHost())]);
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
    if (redis.isDown) return;
    redis.goDown();
    return timeline.sleep(this.lasting('with its data kept')).then(() => redis.comeUp());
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
