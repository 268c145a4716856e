// A host's `MatchManager`. Each match is the production `ThreadedMatch` and `MatchRunner`, with no thread between them.
import { MatchStartError, NoCapacityError } from '#server/runtime';
import { ThreadedMatch } from '../../packages/server/runtime/src/match.js';
import { MatchRunner } from '../../packages/server/runtime/src/worker/match-runner.js';
import { RELAY_ADDRESS } from '../../packages/server/runtime/src/worker/relay-end.js';

const MAX_ROOMS = 12;
/** For a thread to load its rules, and again for its match to start: the time in which requests meet a move. */
const MAX_BOOT_MS = 150;

export class SimulatedThreads {
  readonly matches = new Set();
  private lastSlot = 0;

  constructor(
    private readonly network,
    private readonly process,
  ) {}

  async warm() {}

  runs(roomId) {
    return [...this.matches].some(({ id, live }) => id === roomId && live);
  }

  load() {
    const rooms = [...this.matches].filter(({ over }) => !over).length;
    const shortage = rooms >= MAX_ROOMS ? 'rooms' : undefined;
    return { rooms, maxRooms: MAX_ROOMS, cores: 2, cpuShare: 0, headroom: 1 - rooms / MAX_ROOMS, shortage };
  }

  async reserve(identity) {
    const { network, process } = this;
    const { shortage } = this.load();
    if (shortage) throw new NoCapacityError(shortage);
    const slot = ++this.lastSlot;
    const match = new SimulatedMatch(identity, slot, new SimulatedThread(network, process, slot));
    match.udpPort = slot;
    this.matches.add(match);
    void match.closed.then(() => this.matches.delete(match));
    await process.sleep(network.chance.below(MAX_BOOT_MS));
    await match.load();
    return match;
  }
}

class SimulatedMatch extends ThreadedMatch {
  async start(setup, listener) {
    const { network, process } = this.thread;
    await process.sleep(network.chance.below(MAX_BOOT_MS));
    await super.start(setup, listener).catch((error) => {
      // `ThreadedMatch` is loaded from its source, and so has another copy of this class than the host has.
      throw error.name === 'MatchStartError' ? new MatchStartError(error.message) : error;
    });
  }
}

/** The main thread's `Thread` and the worker's `Loop`, for one match. */
class SimulatedThread {
  readonly relay;
  private readonly runner;
  private readonly sockets = new Map();
  /** A worker reads what has come only when it wakes. */
  private readonly inbox = [];
  private match;
  private lastSocketId = 0;
  private alarm;
  private isClosed = false;

  constructor(
    readonly network,
    readonly process,
    slot,
  ) {
    const { chance } = network;
    const { inbox, sockets } = this;
    const receive = (datagram, from) => inbox.push(() => this.runner.receive(datagram, from, process.nowMs()));
    const peerOf = (port) => ({ address: RELAY_ADDRESS, port });
    this.relay = {
      attach: (socket) => {
        const id = ++this.lastSocketId;
        sockets.set(id, socket);
        socket.onmessage = ({ data }) => receive(data, peerOf(id));
        return id;
      },
      detach: (id) => sockets.delete(id),
      flush() {},
    };
    this.runner = new MatchRunner(slot, {
      nowMs: process.nowMs,
      phase: chance.random(),
      signals: { enter() {} },
      randomUint32: () => chance.below(2 ** 32),
      report: (_, report) => this.pass(() => this.match.onMessage(report)),
      relay: {
        attach() {},
        detach: (id) => inbox.push(() => this.runner.peerClosed(peerOf(id))),
        detachAll() {},
        backlogBytes: () => 0,
        send(datagram, { port }) {
          sockets.get(port)?.send(datagram.slice());
          return true;
        },
      },
    });
    this.runner.udp = {
      send: (datagram, to) => network.sendDatagram(process, slot, to, datagram),
      flush() {},
      close: network.bind(process, slot, receive),
    };
  }

  add(match) {
    this.match = match;
  }

  post({ command, request }) {
    this.pass(() => {
      this.runner.handle(command, request);
      this.wake();
    });
  }

  /** The thread dies through no fault of its match's. */
  lose() {
    this.close();
    this.match.evict(undefined);
  }

  /** Messages between threads keep their order, and each is an event of its own. */
  private pass(job) {
    const { process } = this;
    process.timeline.after(0.1, () => process.run(job));
  }

  private wake() {
    const { runner, process } = this;
    if (this.isClosed) return;
    this.alarm?.();
    for (const deliver of this.inbox.splice(0)) deliver();
    runner.advance();
    if (runner.finished) this.close();
    else if (runner.dueMs < Infinity) this.alarm = process.after(runner.dueMs - process.nowMs(), () => this.wake());
  }

  private close() {
    this.isClosed = true;
    this.runner.close();
    this.pass(() => this.match.release());
  }
}
