// Simulated time, and the processes that run in it.
import { createHash } from 'node:crypto';

const WALL_START_MS = Date.UTC(2030, 0, 1);
/** Node runs all microtasks between two immediates, and polls the system only between two batches of them. */
const EVENTS_PER_BATCH = 256;
/** More than this at one instant is a loop of timers that lets no time pass. */
const MAX_EVENTS_AT_ONCE = 20_000;

const isBefore = (a, b) => a.atMs < b.atMs || (a.atMs === b.atMs && a.serial < b.serial);

/** Runs one event at a time, and each only when all that the one before set off has come to rest. */
export class Timeline {
  nowMs = 0;
  /** What happened, for whoever looks into a failure. */
  readonly journal = [];
  private readonly heap = [];
  private serial = 0;
  private eventsAtOnce = 0;
  private pauses = 0;
  private lastPause = Promise.resolve();
  private failure;
  private isOver = false;

  /** Returns the function that cancels it. */
  after(delayMs, job) {
    const event = { atMs: this.nowMs + Math.max(0, delayMs), serial: ++this.serial, job };
    const { heap } = this;
    let at = heap.length;
    for (let parent; at > 0 && isBefore(event, heap[(parent = (at - 1) >> 1)]); at = parent) heap[at] = heap[parent];
    heap[at] = event;
    return () => void (event.job = undefined);
  }

  sleep(ms) {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** Time stands still for work that needs the real event loop, such as loading Fastify's plugins. */
  async paused(work) {
    this.pauses++;
    try {
      return await (this.lastPause = this.lastPause.then(work));
    } finally {
      this.pauses--;
    }
  }

  note(who, text) {
    this.journal.push(`${(this.nowMs / 1000).toFixed(3).padStart(8)} ${who}: ${text}`);
  }

  /** Equal for two runs only if they noted the same, at the same times, and set as many timers. */
  fingerprint() {
    return createHash('sha256').update(`${this.serial}\n`).update(this.journal.join('\n')).digest('hex');
  }

  /** Ends the run. The first failure is the one that counts. */
  readonly fail = (error) => {
    if (this.isOver) return;
    this.note('failure', error.message);
    this.failure = error;
    this.isOver = true;
  };

  /** For a check that production code calls, and might catch the failure of. */
  guard(check) {
    try {
      return check();
    } catch (error) {
      this.fail(error);
    }
  }

  /** Resolves when `main` has, and rejects with the first failure. */
  async run(main) {
    process.on('unhandledRejection', this.fail);
    main().then(() => (this.isOver = true), this.fail);
    while (!this.isOver) {
      for (let count = 0; count < EVENTS_PER_BATCH; count++) setImmediate(this.step);
      await new Promise(setImmediate);
      await this.lastPause.catch(this.fail);
    }
    process.off('unhandledRejection', this.fail);
    if (this.failure) throw this.failure;
  }

  private readonly step = () => {
    if (this.isOver || this.pauses > 0) return;
    let event;
    do event = this.takeFirst();
    while (event && !event.job);
    try {
      if (!event) throw new Error('Nothing is left to happen');
      this.eventsAtOnce = event.atMs > this.nowMs ? 0 : this.eventsAtOnce + 1;
      if (this.eventsAtOnce > MAX_EVENTS_AT_ONCE) throw new Error('A timer spins');
      this.nowMs = event.atMs;
      event.job();
    } catch (error) {
      this.fail(error);
    }
  };

  private takeFirst() {
    const { heap } = this;
    const [first, last] = [heap[0], heap.pop()];
    if (heap.length === 0) return first;
    let at = 0;
    for (let child; (child = 2 * at + 1) < heap.length; at = child) {
      if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
      if (!isBefore(heap[child], last)) break;
      heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
  }
}

/** A program on a machine of its own, and its `Clock`. It runs nothing once it is dead, and nothing while frozen. */
export class SimulatedProcess {
  isDead = false;
  /** Its machine went with it, so nothing refuses a connection or closes one. */
  isSilent = false;
  readonly deathListeners = new Set();
  private readonly bornMs;
  private backlog;
  /** While it is frozen: wakes it ahead of its time. */
  thaw;

  constructor(
    readonly timeline,
    readonly name,
    private readonly wallSkewMs = 0,
  ) {
    this.bornMs = timeline.nowMs;
  }

  get isFrozen() {
    return this.backlog !== undefined;
  }

  readonly nowMs = () => this.timeline.nowMs - this.bornMs;
  readonly wallMs = () => Math.floor(WALL_START_MS + this.timeline.nowMs + this.wallSkewMs);

  /** As in Node, a timer takes whole milliseconds, and at least one. */
  readonly after = (delayMs, job) => {
    const cancel = this.timeline.after(Math.max(1, Math.ceil(delayMs)), () => this.run(() => job?.()));
    return () => {
      cancel();
      job = undefined;
    };
  };

  readonly sleep = (ms) => new Promise((resolve) => this.after(ms, resolve));

  /** Whatever reaches the process goes through here. */
  run(job) {
    if (this.isDead) return;
    if (this.backlog) this.backlog.push(job);
    else job();
  }

  freeze(forMs) {
    if (this.backlog) return;
    const backlog = (this.backlog = []);
    const catchUp = () => {
      if (backlog.length === 0 || this.isDead) return void (this.backlog = undefined);
      this.timeline.after(0, catchUp);
      backlog.shift()();
    };
    this.thaw = () => {
      this.thaw = undefined;
      cancel();
      catchUp();
    };
    const cancel = this.timeline.after(forMs, this.thaw);
  }

  kill({ silently = false } = {}) {
    if (this.isDead) return;
    this.isDead = true;
    this.isSilent = silently;
    if (!silently) for (const listener of this.deathListeners) listener();
  }

  note(text) {
    this.timeline.note(this.name, text);
  }
}
