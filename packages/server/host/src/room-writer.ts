import type { Logger } from 'pino';
import { stampCheckpoint } from '#core/record';
import type { Increment, Save } from '#core/room';
import { isWorld } from '#core/seats';
import { within, type RoomRecord } from '#server/cluster';
import type { HostContext } from './context.js';
import type { LogSource } from './frame-log.js';
import { WRITE_RETRY_MS, WRITE_TIMEOUT_MS } from './limits.js';
import type { ReplayTail } from './replay.js';
import type { ResumePoint } from './resume-point.js';

export type WriteState = 'written' | 'failed' | 'superseded';

interface Written {
  readonly record: RoomRecord;
  superseded(): void;
  endStored(): void;
}

/** The match's latest checkpoint, and the increments since. */
interface Latest {
  readonly build: string;
  readonly tick: number;
  readonly checkpoint: Uint8Array;
  readonly increments: Increment[];
  /** The position of the host's log when the checkpoint was taken. */
  readonly logPosition: number;
}

/**
 * Keeps the directory up to date with one room, and never makes the room wait. One write is on its way at a time, and
 * the next carries all that has happened since. Every write has the whole record, so the next replaces a lost one.
 * Increments go through the host's log, once the directory has a checkpoint that they lead on from.
 */
export class RoomWriter implements LogSource {
  /** How the last write went. */
  state: WriteState = 'written';
  hasStoredEnd = false;
  /** No restore goes back behind this tick. */
  storedTick = 0;
  /** Whether what is stored must also outlast a power cut, or the loss of Redis's primary. */
  durable = false;
  neededAfter: number;
  private latest: Latest | undefined;
  /** The checkpoint that the next write carries. `isBase`: no increment is logged until it is stored. */
  private unstored: { readonly latest: Latest; readonly isBase: boolean } | undefined;
  private unlogged: Increment[] = [];
  private storedLogPosition: number;
  private waiters: { readonly tick: number; readonly resolve: (stored: boolean) => void }[] = [];
  private writing: Promise<unknown> = Promise.resolve();
  private next: Promise<WriteState> | undefined;
  private cancelRetry: (() => void) | undefined;
  private leaveLog: (() => void) | undefined;
  private closed = false;

  constructor(
    private readonly host: Pick<HostContext, 'clock' | 'directory' | 'frameLog' | 'metrics'>,
    private readonly log: Logger,
    private readonly room: Written,
    private replay: ReplayTail | undefined,
  ) {
    this.neededAfter = this.storedLogPosition = host.frameLog.position;
  }

  get replayBytes(): number {
    return this.replay?.length ?? 0;
  }

  /** Undefined until the match's first save on this host. */
  get resumePoint(): ResumePoint | undefined {
    return this.latest && { ...this.latest, increments: this.latest.increments.map(({ bytes }) => bytes) };
  }

  /** `isBase` is for a run's first and last checkpoints, which no increment of that run leads up to. */
  addSave({ tick, checkpoint, replayChunk }: Save, build: string, isBase: boolean): void {
    this.addToReplay(replayChunk);
    if (this.closed) return;
    this.latest = { build, tick, checkpoint, increments: [], logPosition: this.host.frameLog.position };
    this.leaveLog ??= this.host.frameLog.add(this.room.record.id, this);
    // While the directory is away, each checkpoint takes the place of the increments that wait.
    if (isBase || this.unstored) this.rebase(this.latest);
    else this.unstored = { latest: this.latest, isBase: false };
  }

  addIncrement(increment: Increment): void {
    this.latest?.increments.push(increment);
    this.unlogged.push(increment);
    this.host.frameLog.wake();
  }

  addToReplay(chunk: Uint8Array): void {
    if (this.replay && !this.replay.append(chunk)) this.abandonReplay('it outgrew its limit');
  }

  /** Resolves to true once `storedTick` has reached that tick, or to false if this host gives the room up first. */
  whenStored(tick: number): Promise<boolean> {
    if (tick <= this.storedTick || this.closed) return Promise.resolve(tick <= this.storedTick);
    return new Promise((resolve) => this.waiters.push({ tick, resolve }));
  }

  /** Resolves once the record and the latest checkpoint have been stored, or have failed to be. Never rejects. */
  write(): Promise<WriteState> {
    this.next ??= this.writing.then(async () => {
      this.next = undefined;
      if (!this.closed) this.state = await this.attempt();
      return this.state;
    });
    this.writing = this.next;
    return this.next;
  }

  /** Like `write`, but it waits only briefly, and not at all for a directory that is failing. */
  async writePromptly(): Promise<WriteState> {
    const written = this.write();
    return (this.state === 'written' && (await within(this.host.clock, WRITE_TIMEOUT_MS, written))) || this.state;
  }

  /** Like `write`, for a directory that may have lost what it was given. */
  rewrite(): Promise<WriteState> {
    if (this.latest) this.rebase(this.latest);
    return this.write();
  }

  takeFrames(): ReturnType<LogSource['takeFrames']> {
    const { record } = this.room;
    if (this.unstored?.isBase || this.unlogged.length === 0 || record.end) return undefined;
    const increments = this.unlogged.splice(0);
    const frames = Buffer.concat(increments.map(({ bytes }) => bytes));
    return { record, frames, markStored: () => this.markStored(increments.at(-1)!.tick) };
  }

  close(): void {
    this.closed = true;
    this.cancelRetry?.();
    this.leaveLog?.();
    for (const { resolve } of this.waiters.splice(0)) resolve(false);
  }

  private rebase(latest: Latest): void {
    this.unstored = { latest, isBase: true };
    this.unlogged = [...latest.increments];
  }

  private markStored(tick: number): void {
    if (this.closed || tick <= this.storedTick) return;
    this.storedTick = tick;
    for (const waiter of this.waiters) if (waiter.tick <= tick) waiter.resolve(true);
    this.waiters = this.waiters.filter((waiter) => waiter.tick > tick);
  }

  private async attempt(): Promise<WriteState> {
    this.cancelRetry?.();
    try {
      const state = await this.store();
      if (this.state === 'failed') this.log.info('The room is being saved again');
      if (state === 'superseded') this.room.superseded();
      return state;
    } catch (error) {
      this.host.metrics.directoryFailed('write');
      if (this.state !== 'failed') this.log.error(`Cannot save the room; play goes on. ${(error as Error).message}`);
      this.cancelRetry = this.host.clock.after(WRITE_RETRY_MS, () => void this.write());
      return 'failed';
    }
  }

  private async store(): Promise<WriteState> {
    // Only beside a checkpoint, which says where the replay ends.
    if (this.unstored && this.replay?.isOverBound && isWorld(this.room.record)) await this.trimReplay(this.replay);
    const { record } = this.room;
    const { unstored, replayBytes, durable, hasStoredEnd: wasStored } = this;
    const replay = this.replay?.unstored() ?? { offset: 0, bytes: new Uint8Array() };
    const checkpoint = unstored && !record.end ? stampCheckpoint(unstored.latest.checkpoint, replayBytes) : undefined;
    const outcome = await this.host.directory.writeRoom(record, { checkpoint, replay, durable, wasStored });
    if (outcome === 'superseded') return outcome;
    if (outcome === 'replay-gap') {
      if (this.replay && !this.replay.rewind()) this.abandonReplay('the directory lost a part of it');
      return this.store();
    }
    this.replay?.markStored(replay);
    if (record.end) this.markEndStored();
    else if (unstored && unstored === this.unstored) this.markCheckpointStored(unstored.latest, unstored.isBase);
    return outcome;
  }

  private async trimReplay(replay: ReplayTail): Promise<void> {
    const { offset } = replay.unstored();
    const stored = offset > 0 ? await this.host.directory.readReplay(this.room.record.id, 0, offset) : new Uint8Array();
    // An end that came meanwhile has noted the replay's length.
    if (!this.room.record.end && !replay.trim(stored)) this.abandonReplay('what was stored of it cannot be read');
  }

  private markCheckpointStored({ tick, logPosition }: Latest, isBase: boolean): void {
    this.unstored = undefined;
    // The log reaches back to the checkpoint before, so that a fallback to that one loses no tick.
    [this.neededAfter, this.storedLogPosition] = [this.storedLogPosition, logPosition];
    if (!isBase) return;
    this.markStored(tick);
    this.host.frameLog.wake();
  }

  private markEndStored(): void {
    if (this.hasStoredEnd) return;
    this.hasStoredEnd = true;
    this.replay = this.latest = this.unstored = undefined;
    this.unlogged = [];
    this.leaveLog?.();
    this.markStored(Infinity);
    this.room.endStored();
  }

  private abandonReplay(why: string): void {
    this.replay = undefined;
    this.host.metrics.replayAbandoned();
    this.log.warn(`This match will have no replay: ${why}`);
  }
}
