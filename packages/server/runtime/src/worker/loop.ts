import { randomInt } from 'node:crypto';
import { getHeapStatistics } from 'node:v8';
import { receiveMessageOnPort } from 'node:worker_threads';
import { threadCpuMs } from '../libc.js';
import * as limits from '../limits.js';
import { type MatchMessage, type ThreadMessage, type ThreadTask, uptimeMs, type WorkerMessage } from '../protocol.js';
import { Signals } from '../signals.js';
import { MatchRunner, type WorkerContext } from './match-runner.js';
import { RelayEnd } from './relay-end.js';

/** Counts the timers and globals that rules could leave behind. */
const countLeftovers = (): number =>
  Reflect.ownKeys(globalThis).length + process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;

/**
 * A thread's life: sleep until a match is due, read what has come, advance, and sleep again.
 * It is a chain of `setImmediate`s and not an async function: if a thread is ended inside a promise's callback, the next
 * datagram that `node:dgram` reads aborts the whole process.
 */
export class Loop implements WorkerContext {
  readonly nowMs = uptimeMs;
  readonly randomUint32 = (): number => randomInt(2 ** 32);
  readonly cpuMs: (() => number) | undefined;
  readonly phase: number;
  readonly signals: Signals;
  readonly relay: RelayEnd;
  /** Replaced rather than changed, since a match may come or go in the middle of a loop over them. */
  private matches: readonly MatchRunner[] = [];
  private readonly leftoversAtStart = countLeftovers();
  private commandsPosted = 0;
  /** A blocked thread runs no callbacks, so those of a command, of Node's own sockets and of V8 are given a turn. */
  private owesTurn = false;
  private wokeMs = uptimeMs();
  private nextUpkeepMs = 0;
  private reads = 0;
  /** Set while the thread sleeps in the event loop. */
  private alarm: NodeJS.Timeout | undefined;

  constructor(private readonly task: ThreadTask) {
    this.cpuMs = task.countsCpuTime ? threadCpuMs : undefined;
    this.phase = task.phase;
    this.signals = new Signals(task.signals);
    this.relay = new RelayEnd(task.inbound, task.outbound, () => this.handleCommands());
  }

  run(): void {
    this.task.port.on('message', (message: WorkerMessage) => {
      this.interruptSleep();
      this.handle(message);
    });
    setImmediate(this.work);
  }

  report(slot: number, report: MatchMessage): void {
    this.task.port.postMessage({ ...report, slot } satisfies ThreadMessage);
  }

  onDatagram(): void {
    this.interruptSleep();
    this.handleCommands();
  }

  /** Runs after every read, so that no client can arrive ahead of the admission that was posted for it. */
  private handleCommands(): void {
    const { commandsPosted } = this.signals;
    if (commandsPosted === this.commandsPosted) return;
    this.commandsPosted = commandsPosted;
    for (let next; (next = receiveMessageOnPort(this.task.port));) this.handle(next.message as WorkerMessage);
  }

  private handle(message: WorkerMessage): void {
    if (!message) return;
    this.owesTurn = true;
    const { slot, command, request } = message;
    if (command.type === 'load') this.matches = [...this.matches, new MatchRunner(slot, this)];
    this.matches.find((match) => match.slot === slot)?.handle(command, request);
  }

  /** Goes round for as long as the event loop need not turn. */
  private readonly work = (): void => {
    do {
      if (this.readPorts() && ++this.reads < limits.MAX_READS_PER_WAKE) continue;
      this.advance();
      if (this.owesTurn) {
        this.owesTurn = false;
        setImmediate(this.sleepAfterTurn);
        return;
      }
      if (!this.sleep()) return;
    } while (!this.needsEventLoop());
    setImmediate(this.work);
  };

  private readonly sleepAfterTurn = (): void => {
    // A command that came during the turn is acted on first.
    if (this.owesTurn || this.sleep()) setImmediate(this.work);
  };

  private needsEventLoop(): boolean {
    for (const { udp } of this.matches) if (udp?.needsEventLoop) return true;
    return false;
  }

  /** Returns whether any may have more. */
  private readPorts(): boolean {
    let more = false;
    for (const { udp } of this.matches) if (udp && udp.read() >= limits.DATAGRAMS_PER_READ) more = true;
    return more;
  }

  private advance(): void {
    this.signals.enter(0);
    this.handleCommands();
    this.relay.deliver();
    for (const match of this.matches) {
      match.advance();
      if (match.finished) this.close(match);
      else this.owesTurn ||= match.isPreparing || match.udp?.needsEventLoop === true;
    }
    if (this.relay.hasOutbound && this.signals.takeReportDatagrams())
      this.task.port.postMessage(null satisfies ThreadMessage);
    if (this.wokeMs >= this.nextUpkeepMs) this.upkeep();
  }

  /** Returns true once it has woken, or false at once if it is to sleep in the event loop. */
  private sleep(): boolean {
    const nowMs = uptimeMs();
    this.signals.addBusy(nowMs - this.wokeMs);
    let sleepMs = limits.MAX_SLEEP_MS;
    for (const match of this.matches) {
      sleepMs = Math.min(sleepMs, match.udp?.crowded(nowMs) ? limits.CROWDED_SLEEP_MS : sleepMs, match.dueMs - nowMs);
    }
    if (sleepMs > limits.MAX_BLOCKING_SLEEP_MS) {
      this.sleepInEventLoop(sleepMs);
      return false;
    }
    if (sleepMs > 0) this.signals.sleep(this.commandsPosted, sleepMs);
    this.noteWaking();
    return true;
  }

  private sleepInEventLoop(sleepMs: number): void {
    // Timers are good to a millisecond, so this one fires early and the rest of the wait is an exact, blocking sleep.
    this.alarm = setTimeout(this.interruptSleep, sleepMs - 1);
    this.signals.wakeForFrames(true);
    if (this.relay.hasInbound) this.interruptSleep();
  }

  private readonly interruptSleep = (): void => {
    if (!this.alarm) return;
    clearTimeout(this.alarm);
    this.alarm = undefined;
    this.signals.wakeForFrames(false);
    this.noteWaking();
    setImmediate(this.work);
  };

  private noteWaking(): void {
    this.wokeMs = uptimeMs();
    this.reads = 0;
  }

  private close(match: MatchRunner): void {
    match.close();
    this.matches = this.matches.filter((other) => other !== match);
    this.report(match.slot, { type: 'closed', tidy: countLeftovers() === this.leftoversAtStart });
  }

  private upkeep(): void {
    this.nextUpkeepMs = this.wokeMs + limits.MAX_SLEEP_MS;
    this.owesTurn = true;
    // The limits that a worker is started with cover its heap, but not the bytes of typed arrays.
    const { maxBufferBytes } = this.task;
    const heap = getHeapStatistics();
    this.signals.memoryShare = Math.max(
      heap.used_heap_size / heap.heap_size_limit,
      heap.external_memory / maxBufferBytes,
    );
    if (heap.external_memory > maxBufferBytes) {
      throw new Error(`Out of memory: the thread holds more than ${maxBufferBytes / 2 ** 20} MB of typed arrays`);
    }
  }
}
