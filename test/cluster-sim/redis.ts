// The production `MemoryStore`, at the far end of a network, where it can be slow or away or go back in time.
import { DirectoryError, MemoryStore } from '#server/cluster';
import { REDIS_DEADLINE_MS } from '../../packages/server/cluster/src/limits.js';
import { Stream } from './network.js';
import { SimulatedProcess } from './timeline.js';

export const throughJson = (value) => value && JSON.parse(JSON.stringify(value));

export class SimulatedRedis {
  readonly process;
  readonly store;
  /** Each command takes up to this much longer. */
  slownessMs = 0;
  /** It refuses connections. */
  isDown = false;
  /** While it lags: what the replica holds. */
  replica;
  /** Each is told of a takeover as its claim sets out, and returns how long to hold the claim up. */
  readonly claimWatchers = new Set();
  private readonly connections = new Set();

  constructor(private readonly network) {
    this.process = new SimulatedProcess(network.timeline, 'redis');
    this.store = new MemoryStore(this.process);
  }

  /** Breaks every connection, with what was on its way. */
  goDown() {
    this.isDown = true;
    for (const connection of this.connections) connection.break();
  }

  comeUp() {
    this.isDown = false;
    for (const connection of this.connections) connection.restore();
  }

  /** A durable write waits for the replica, which then has all that came before it too. */
  private async execute(method, args) {
    const answer = await this.store[method](...args);
    if (this.replica && args.some((arg) => arg?.durable)) this.replica = this.store.snapshot();
    return answer;
  }

  /** The store as one node sees it: one connection, on which commands keep their order and each has a deadline. */
  connect(node) {
    const { network, store } = this;
    const [up, down] = [new Stream(network, node, this.process), new Stream(network, this.process, node)];
    const watchers = [];
    const unanswered = new Set();
    this.connections.add({
      break() {
        up.drop();
        down.drop();
        for (const fail of unanswered) node.run(fail);
      },
      restore: () => watchers.forEach((watcher) => down.send(() => watcher.interrupted())),
    });

    const call = (method, args, heldUpMs = 0) =>
      new Promise((resolve, reject) => {
        const settle = (how, value) => {
          cancelDeadline();
          unanswered.delete(fail);
          how(value);
        };
        const fail = () => settle(reject, new DirectoryError(`Redis did not answer ${method}`));
        const cancelDeadline = node.after(this.isDown ? 0 : REDIS_DEADLINE_MS, fail);
        if (this.isDown) return;
        unanswered.add(fail);
        const answer = (how) => (value) => down.send(() => settle(how, value));
        const slownessMs = this.slownessMs * network.chance.random();
        up.send(() => this.execute(method, args).then(answer(resolve), answer(reject)), slownessMs + heldUpMs);
      });

    const special = {
      commit: ({ after, ...change }) => {
        const delays = change.changesHands
          ? Array.from(this.claimWatchers, (watch) => watch(change.before.record))
          : [];
        const sent = { ...change, after: after && { ...after, record: throughJson(after.record) } };
        return call('commit', [sent], Math.max(0, ...delays));
      },
      watch: (watcher) => {
        watchers.push(watcher);
        const relay = (event) => (value) => this.isDown || down.send(() => watcher[event](value));
        return store.watch(Object.fromEntries(Object.keys(watcher).map((event) => [event, relay(event)])));
      },
    };
    const plain = (method) => store[method] && ((...args) => call(method, args));
    return new Proxy({}, { get: (_, method) => special[method] ?? plain(method) });
  }
}
