import { stampCheckpoint } from '#core/record';
import type { Save } from '#core/room';
import { isWorld } from '#core/seats';
import { coalesce, within } from '#server/cluster';
import { WRITE_RETRY_MS, WRITE_TIMEOUT_MS } from './limits.js';
import type { ReplayTail } from './replay.js';
import type { ResumePoint } from './resume-point.js';
import type { HostedRoom } from './room.js';

type WriteState = 'written' | 'failed' | 'superseded';

/** The match's latest checkpoint, and the increments since. */
interface Latest extends ResumePoint {
  readonly increments: Uint8Array[];
  /** The writer's `added` with this checkpoint. */
  readonly added: number;
  /** The position of the host's log when the checkpoint was taken. */
  readonly logPosition: number;
}

/**
 * Keeps the directory up to date with one room, and never makes the room wait. One write is on its way at a time, and
 * the next carries all that has happened since. Every write has the whole record, so the next replaces a lost one.
 * Increments go through the host's log, once the directory has a checkpoint that they lead on from.
 */
export class RoomWriter {
  /** How the last write went. */
  state: WriteState = 'written';
  hasStoredEnd = false;
  /** Counts the increments and the checkpoints that none leads up to. Ticks would not do: a world's are renumbered. */
  added = 0;
  /** No restore goes back behind this many of them. */
  private stored = 0;
  /** Whether what is stored must also outlast a power cut, or the loss of Redis's primary. */
  durable = false;
  /** Whether the checkpoint before the newest is kept, with the frames since, in case the newest is damaged. */
  keepsFallback = true;
  /** The host's log must keep every entry after this position. */
  neededAfter: number;
  /** Undefined until the match's first save on this host. */
  latest: Latest | undefined;
  /** The checkpoint that the next write carries. `isBase`: no increment is logged until it is stored. */
  private unstored: { readonly latest: Latest; readonly isBase: boolean } | undefined;
  private unlogged: Uint8Array[] = [];
  private storedLogPosition: number;
  private readonly waiters = new Set<{ readonly added: number; resolve(isStored: boolean): void }>();
  private cancelRetry: (() => void) | undefined;
  /** Resolves once the record and the latest checkpoint have been stored, or have failed to be. Never rejects. */
  readonly write = coalesce(async () => (this.room.gone ? this.state : (this.state = await this.attempt())));

  constructor(
    readonly room: HostedRoom,
    private replay: ReplayTail | undefined,
  ) {
    this.neededAfter = this.storedLogPosition = room.host.frameLog.position;
  }

  get replayBytes(): number {
    return this.replay?.length ?? 0;
  }

  /** `isBase` is for a run's first and last checkpoints, which no increment of that run leads up to. */
  addSave({ checkpoint, replayChunk }: Save, build: string, isBase: boolean): void {
    this.addToReplay(replayChunk);
    if (this.room.gone) return;
    const { frameLog } = this.room.host;
    if (isBase) this.added++;
    this.latest = { build, added: this.added, checkpoint, increments: [], logPosition: frameLog.position };
    frameLog.writers.add(this);
    // While the directory is away, each checkpoint takes the place of the increments that wait.
    if (isBase || this.unstored) this.rebase(this.latest);
    else this.unstored = { latest: this.latest, isBase: false };
  }

  addIncrement(increment: Uint8Array): void {
    this.added++;
    this.latest?.increments.push(increment);
    this.unlogged.push(increment);
    void this.room.host.frameLog.flush();
  }

  addToReplay(chunk: Uint8Array): void {
    if (this.replay && !this.replay.append(chunk)) this.abandonReplay('it outgrew its limit');
  }

  /** Resolves to true once all that was added so far is stored, or to false if this host gives the room up first. */
  whenStored(): Promise<boolean> {
    const { added } = this;
    // A room that has gone adds nothing, so its count says nothing of its last ticks.
    if (added <= this.stored || this.room.gone) return Promise.resolve(!this.room.gone);
    return new Promise((resolve) => this.waiters.add({ added, resolve }));
  }

  /** Like `write`, but it waits only briefly, and not at all for a directory that is failing. */
  async writePromptly(): Promise<WriteState> {
    const written = this.write();
    return (this.state === 'written' && (await within(this.room.host.clock, WRITE_TIMEOUT_MS, written))) || this.state;
  }

  /** Like `write`, for a directory that may have lost what it was given. */
  rewrite(): Promise<WriteState> {
    if (this.latest) this.rebase(this.latest);
    return this.write();
  }

  /** Those that may go into the host's log now. */
  takeIncrements(): Uint8Array[] {
    return this.unstored?.isBase || this.room.record.end ? [] : this.unlogged.splice(0);
  }

  markStored(added: number): void {
    if (this.room.gone) return;
    this.stored = Math.max(this.stored, added);
    for (const waiter of this.waiters) {
      if (waiter.added > added) break;
      waiter.resolve(true);
      this.waiters.delete(waiter);
    }
  }

  close(): void {
    this.cancelRetry?.();
    this.room.host.frameLog.writers.delete(this);
    for (const { resolve } of this.waiters) resolve(false);
  }

  private rebase(latest: Latest): void {
    this.unstored = { latest, isBase: true };
    this.unlogged = [...latest.increments];
  }

  private async attempt(): Promise<WriteState> {
    const { host, log } = this.room;
    this.cancelRetry?.();
    try {
      const state = await this.store();
      if (this.state === 'failed') log.info('The room is being saved again');
      if (state === 'superseded') this.room.superseded();
      return state;
    } catch (error) {
      host.metrics.directoryFailed('write');
      if (this.state !== 'failed') log.error(`Cannot save the room; play goes on. ${(error as Error).message}`);
      this.cancelRetry = host.clock.after(WRITE_RETRY_MS, () => void this.write());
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
    const progress = { checkpoint, dropsPrevious: !this.keepsFallback, replay, durable, wasStored };
    const outcome = await this.room.host.directory.writeRoom(record, progress);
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
    const { host, record } = this.room;
    const stored = offset > 0 ? await host.directory.store.readReplay(record.id, 0, offset) : new Uint8Array();
    // An end that came meanwhile has noted the replay's length.
    if (!this.room.record.end && !replay.trim(stored)) this.abandonReplay('what was stored of it cannot be read');
  }

  private markCheckpointStored({ added, logPosition }: Latest, isBase: boolean): void {
    this.unstored = undefined;
    this.neededAfter = this.keepsFallback ? this.storedLogPosition : logPosition;
    this.storedLogPosition = logPosition;
    if (!isBase) return;
    this.markStored(added);
    void this.room.host.frameLog.flush();
  }

  private markEndStored(): void {
    if (this.hasStoredEnd) return;
    this.hasStoredEnd = true;
    this.replay = this.latest = this.unstored = undefined;
    this.unlogged = [];
    this.room.host.frameLog.writers.delete(this);
    this.markStored(Infinity);
    this.room.endStored();
  }

  private abandonReplay(why: string): void {
    this.replay = undefined;
    this.room.host.metrics.replayAbandoned();
    this.room.log.warn(`This match will have no replay: ${why}`);
  }
}
