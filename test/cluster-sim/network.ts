// What lies between processes: datagrams that may be lost, and streams that are late instead.

/** TCP tries again this often across a link that is cut. */
const RETRANSMIT_MS = 200;
const DATA_CENTRE = { latencyMs: 0.2, jitterMs: 1, loss: 0 };
export const ERRORS = {
  refused: new Error('ECONNREFUSED'),
  reset: new Error('ECONNRESET'),
  timedOut: new Error('ETIMEDOUT'),
};

export class SimulatedNetwork {
  /** Each says of two processes whether the first is cut off from the second. */
  readonly cuts = new Set();
  /** By `name:port`: the process, and what it does with a datagram. */
  readonly ports = new Map();

  constructor(
    readonly timeline,
    readonly chance,
  ) {}

  isCut(from, to) {
    for (const separates of this.cuts) if (separates(from, to)) return true;
    return false;
  }

  /** A player's device has a `link` of its own. */
  delayMs(from, to) {
    const { latencyMs, jitterMs } = from.link ?? to.link ?? DATA_CENTRE;
    return latencyMs + jitterMs * this.chance.random();
  }

  /** Returns the function that closes the port. */
  bind(process, port, receive) {
    const address = `${process.name}:${port}`;
    this.ports.set(address, { process, receive });
    return () => this.ports.delete(address);
  }

  sendDatagram(from, fromPort, to, datagram) {
    const address = `${to.address}:${to.port}`;
    const { process } = this.ports.get(address) ?? {};
    if (!process || this.isCut(from, process)) return;
    if (this.chance.random() < (from.link ?? process.link).loss) return;
    const [bytes, peer] = [datagram.slice(), { address: from.name, port: fromPort }];
    const arrive = () => this.ports.get(address)?.receive(bytes, peer);
    this.timeline.after(this.delayMs(from, process), () => process.run(arrive));
  }

  /**
   * A request and its answer, on a connection of their own. `serve` is given a connection whose `destroyed` says that
   * the caller has gone. It rejects if that gives up, and with the system's error if the server is dead.
   */
  call(client, server, serve, { signal, timeoutMs } = {}) {
    const [up, down] = [new Stream(this, client, server), new Stream(this, server, client)];
    const connection = { destroyed: false, onClose() {} };
    return new Promise((resolve, reject) => {
      if (signal?.aborted) return reject(signal.reason);
      let hasArrived = false;
      const settle = (how, value) => {
        cancelTimeout?.();
        signal?.removeEventListener('abort', abort);
        client.deathListeners.delete(hangUp);
        server.deathListeners.delete(reset);
        how(value);
      };
      const hangUp = () => {
        // What has yet to cross a cut may be dropped with its connection, or may still be sent.
        if (this.isCut(client, server) && this.chance.oneIn(2)) up.drop();
        up.send(() => {
          connection.destroyed = true;
          connection.onClose();
        });
      };
      const abort = () => {
        hangUp();
        settle(reject, signal?.reason ?? ERRORS.timedOut);
      };
      const reset = () => {
        const error = hasArrived ? ERRORS.reset : ERRORS.refused;
        down.send(() => settle(reject, error));
      };
      const answer = (how) => (value) => down.send(() => settle(how, value));

      const cancelTimeout = timeoutMs && client.after(timeoutMs, abort);
      signal?.addEventListener('abort', abort);
      client.deathListeners.add(hangUp);
      if (!server.isDead) server.deathListeners.add(reset);
      else if (!server.isSilent && !this.isCut(client, server)) reset();
      up.send(() => {
        hasArrived = true;
        serve(connection).then(answer(resolve), answer(reject));
      });
    });
  }
}

/** One direction of a TCP connection: in order, and held up for as long as the link is cut. */
export class Stream {
  private readonly queue = [];

  constructor(
    private readonly network,
    private readonly from,
    private readonly to,
  ) {}

  /** `job` runs in the receiving process. */
  send(job, extraDelayMs = 0) {
    const { network, from, to } = this;
    this.queue.push({ job, dueMs: network.timeline.nowMs + network.delayMs(from, to) + extraDelayMs });
    if (this.queue.length === 1) this.schedule();
  }

  drop() {
    for (const message of this.queue) message.job = () => {};
  }

  private schedule() {
    const { timeline } = this.network;
    timeline.after(this.queue[0].dueMs - timeline.nowMs, this.deliver);
  }

  private readonly deliver = () => {
    const { network, from, to, queue } = this;
    if (to.isDead || from.isSilent) return void (queue.length = 0);
    if (network.isCut(from, to)) return void network.timeline.after(RETRANSMIT_MS, this.deliver);
    const { job } = queue.shift();
    if (queue.length > 0) this.schedule();
    to.run(job);
  };
}

/** One end of a WebSocket, with as much of the browser's interface and of `ws`'s as the SDK and a host use. */
export class SocketEnd {
  readonly OPEN = 1;
  readonly bufferedAmount = 0;
  readyState = 0;
  onopen;
  onmessage;
  onclose;
  private readonly closeListeners = [];
  private transmit;
  private other;

  /** Joins two ends across the network. Either process's death closes them. */
  static join(network, [a, processA], [b, processB]) {
    for (const [end, other, from, to] of [
      [a, b, processA, processB],
      [b, a, processB, processA],
    ]) {
      const stream = new Stream(network, from, to);
      const hangUp = () => stream.send(() => other.closed());
      Object.assign(end, { other, readyState: end.OPEN, transmit: (job) => stream.send(job) });
      from.deathListeners.add(hangUp);
      end.once('close', () => from.deathListeners.delete(hangUp));
    }
  }

  once(event, listener) {
    if (event === 'close') this.closeListeners.push(listener);
    return this;
  }

  on(event, listener) {
    return this.once(event, listener);
  }

  send(data) {
    const { other } = this;
    if (this.readyState === this.OPEN)
      this.transmit(() => other.readyState === other.OPEN && other.onmessage?.({ data }));
  }

  close() {
    if (this.readyState === this.OPEN) this.transmit(() => this.other.closed());
    this.closed();
  }

  terminate() {
    this.close();
  }

  private closed() {
    if (this.readyState > this.OPEN) return;
    this.readyState = 3;
    // As with a real socket, nobody hears of it during the call that closed it.
    queueMicrotask(() => [this.onclose, ...this.closeListeners].forEach((listener) => listener?.()));
  }
}
