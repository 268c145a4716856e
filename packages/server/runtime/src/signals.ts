const COMMANDS_POSTED = 0;
const HEARTBEAT = 1;
const RUNNING_SLOT = 2;
const BUSY_MICROSECONDS = 3;
const WAKE_FOR_FRAMES = 4;
const REPORT_DATAGRAMS = 5;
const MEMORY_PERCENT = 6;
const CELLS = 7;

/** The words that a thread and the main thread share. Reading them never waits for the other side. */
export class Signals {
  private readonly cells: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(CELLS * Int32Array.BYTES_PER_ELEMENT)) {
    this.cells = new Int32Array(buffer);
  }

  /** Counts the commands posted, so the thread can tell that there is a new one without asking its port. */
  get commandsPosted(): number {
    return Atomics.load(this.cells, COMMANDS_POSTED);
  }

  notePosted(): void {
    Atomics.add(this.cells, COMMANDS_POSTED, 1);
    Atomics.notify(this.cells, COMMANDS_POSTED);
  }

  /** Blocks the whole thread, unless a command has been posted since it read `commandsPosted`. */
  sleep(commandsPosted: number, ms: number): void {
    Atomics.wait(this.cells, COMMANDS_POSTED, commandsPosted, ms);
  }

  get heartbeat(): number {
    return Atomics.load(this.cells, HEARTBEAT);
  }

  /** The match whose code is running, or 0: the one to blame if the thread hangs or dies now. */
  get runningSlot(): number {
    return Atomics.load(this.cells, RUNNING_SLOT);
  }

  /** Raises the heartbeat, and names the match that runs next. */
  enter(slot: number): void {
    this.cells[HEARTBEAT]++;
    this.cells[RUNNING_SLOT] = slot;
  }

  addBusy(ms: number): void {
    Atomics.add(this.cells, BUSY_MICROSECONDS, Math.round(ms * 1000));
  }

  /** The time spent awake since the last call. */
  takeBusyMs(): number {
    return Atomics.exchange(this.cells, BUSY_MICROSECONDS, 0) / 1000;
  }

  /** Of the thread's limit on its heap or on its typed arrays, whichever is nearer. */
  get memoryShare(): number {
    return Atomics.load(this.cells, MEMORY_PERCENT) / 100;
  }

  set memoryShare(share: number) {
    Atomics.store(this.cells, MEMORY_PERCENT, Math.round(100 * share));
  }

  /** The thread asks to be woken by the next relayed frame. */
  wakeForFrames(wanted: boolean): void {
    Atomics.store(this.cells, WAKE_FOR_FRAMES, Number(wanted));
  }

  takeWakeForFrames(): boolean {
    return Atomics.exchange(this.cells, WAKE_FOR_FRAMES, 0) === 1;
  }

  /** The main thread asks to be told of the next datagrams for the relay. */
  reportDatagrams(): void {
    Atomics.store(this.cells, REPORT_DATAGRAMS, 1);
  }

  takeReportDatagrams(): boolean {
    return Atomics.exchange(this.cells, REPORT_DATAGRAMS, 0) === 1;
  }
}

const UNREAD = 0;
const IN_RING = 1;
const UNWRITTEN = 2;

/** How many bytes wait on their way from and to one relayed socket. */
export class SocketLevels {
  private readonly cells: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT)) {
    this.cells = new Int32Array(buffer);
  }

  get inboundBytes(): number {
    return Atomics.load(this.cells, UNREAD);
  }

  get outboundBytes(): number {
    return Atomics.load(this.cells, IN_RING) + Atomics.load(this.cells, UNWRITTEN);
  }

  addInbound(bytes: number): void {
    Atomics.add(this.cells, UNREAD, bytes);
  }

  addOutbound(bytes: number): void {
    Atomics.add(this.cells, IN_RING, bytes);
  }

  /** What the WebSocket holds and the kernel has not taken. */
  setUnwritten(bytes: number): void {
    Atomics.store(this.cells, UNWRITTEN, bytes);
  }
}
