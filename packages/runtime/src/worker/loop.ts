import { performance } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';
import { receiveMessageOnPort } from 'node:worker_threads';
import * as limits from '../limits.js';
import type { Command, MatchReport, Report, ThreadTask } from '../protocol.js';
import { Signals } from '../signals.js';
import { HostedMatch, type Surroundings } from './hosted-match.js';
import { RelayEnd } from './relay-end.js';

/** What rules could leave behind them. */
const countLeftovers = (): number =>
  Reflect.ownKeys(globalThis).length + process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;

/**
 * A thread's life: sleep until a match is due, read what has come, advance, and sleep again.
 * Node reads sockets only between callbacks, so each pass is a chain of `setImmediate`s.
 */
export class Loop implements Surroundings {
  readonly phase: number;
  readonly signals: Signals;
  readonly relay: RelayEnd;
  readonly #task: ThreadTask;
  readonly #bySlot = new Map<number, HostedMatch>();
  readonly #leftoversAtStart = countLeftovers();
  #bell = 0;
  #obeyed = false;
  #wokeMs = performance.now();
  #turns = 0;
  #nextMemoryCheckMs = 0;
  /** Set while the thread sleeps in the event loop. */
  #alarm: NodeJS.Timeout | undefined;

  constructor(task: ThreadTask) {
    this.#task = task;
    this.phase = task.phase;
    this.signals = new Signals(task.signals);
    this.relay = new RelayEnd(task.inbound, task.outbound, () => this.#obeyCommands());
  }

  run(): void {
    this.#task.port.on('message', (command: Command) => {
      this.#interruptSleep();
      this.#obey(command);
    });
    this.#wake();
  }

  report(slot: number, report: MatchReport): void {
    this.#task.port.postMessage({ ...report, slot } satisfies Report);
  }

  heardDatagram(): void {
    this.#interruptSleep();
    this.#obeyCommands();
  }

  /** Runs before every datagram, so that no client can arrive ahead of the admission that was posted for it. */
  #obeyCommands(): void {
    const { bell } = this.signals;
    if (bell === this.#bell) return;
    this.#bell = bell;
    for (let next; (next = receiveMessageOnPort(this.#task.port));) this.#obey(next.message as Command);
  }

  #obey(command: Command): void {
    if (!command) return;
    this.#obeyed = true;
    const { slot, order, request } = command;
    if (order.type === 'load') this.#bySlot.set(slot, new HostedMatch(slot, this));
    this.#bySlot.get(slot)?.obey(order, request);
  }

  readonly #wake = (): void => {
    this.#wokeMs = performance.now();
    this.#turns = 0;
    setImmediate(this.#turn);
  };

  readonly #turn = (): void => {
    let mostRead = 0;
    for (const { udp } of this.#bySlot.values()) mostRead = Math.max(mostRead, udp?.takeRead() ?? 0);
    if (mostRead >= limits.DATAGRAMS_PER_TURN && ++this.#turns < limits.MAX_TURNS_PER_WAKE) {
      setImmediate(this.#turn);
      return;
    }

    this.signals.enter(0);
    this.#obeyCommands();
    this.relay.deliver();
    let sending = false;
    for (const match of this.#bySlot.values()) {
      match.advance();
      if (match.finished) this.#close(match);
      else sending ||= match.udp?.sending === true;
    }
    if (this.relay.hasOutbound && this.signals.takeReportDatagrams())
      this.#task.port.postMessage(null satisfies Report);

    // A blocked thread runs no callbacks, so those of a command or a queued send get a turn first.
    if (sending || this.#obeyed) setImmediate(this.#sleep);
    else this.#sleep();
    this.#obeyed = false;
  };

  readonly #sleep = (): void => {
    const nowMs = performance.now();
    this.signals.addBusy(nowMs - this.#wokeMs);
    if (nowMs >= this.#nextMemoryCheckMs) this.#checkMemory(nowMs);

    let sleepMs = limits.MAX_SLEEP_MS;
    for (const match of this.#bySlot.values()) {
      sleepMs = Math.min(sleepMs, match.udp?.crowded(nowMs) ? limits.CROWDED_SLEEP_MS : sleepMs, match.dueMs - nowMs);
    }
    if (sleepMs > limits.MAX_DEAF_SLEEP_MS) return this.#sleepListening(sleepMs);
    if (sleepMs > 0) this.signals.sleep(this.#bell, sleepMs);
    this.#wake();
  };

  #sleepListening(sleepMs: number): void {
    // Timers are good to a millisecond, so this one rings early and the last of the sleep is an exact one.
    this.#alarm = setTimeout(this.#interruptSleep, sleepMs - 1);
    this.signals.wakeForFrames(true);
    if (this.relay.hasInbound || this.#obeyed) this.#interruptSleep();
  }

  readonly #interruptSleep = (): void => {
    if (!this.#alarm) return;
    clearTimeout(this.#alarm);
    this.#alarm = undefined;
    this.signals.wakeForFrames(false);
    this.#wake();
  };

  #close(match: HostedMatch): void {
    match.close();
    this.#bySlot.delete(match.slot);
    this.report(match.slot, { type: 'closed', tidy: countLeftovers() === this.#leftoversAtStart });
  }

  /** The limits that a worker is started with cover its heap, but not the bytes of typed arrays. */
  #checkMemory(nowMs: number): void {
    this.#nextMemoryCheckMs = nowMs + limits.MAX_SLEEP_MS;
    const { maxBufferBytes } = this.#task;
    if (getHeapStatistics().external_memory > maxBufferBytes) {
      throw new Error(`Out of memory: the thread holds more than ${maxBufferBytes / 2 ** 20} MB of typed arrays`);
    }
  }
}
