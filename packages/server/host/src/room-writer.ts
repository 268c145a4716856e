import type { Logger } from 'pino';
import { within, type RoomRecord } from '#server/cluster';
import type { Save } from '#core/room';
import type { HostContext } from './context.js';
import { WRITE_TIMEOUT_MS, WRITE_RETRY_MS } from './limits.js';
import type { ReplayTail } from './replay.js';
import { packResumePoint } from './resume-point.js';

export type WriteState = 'written' | 'failed' | 'superseded';

/**
 * Keeps the directory up to date with one room, and never makes the room wait. One write is on its way at a time, and
 * the next carries all that has happened since. Every write has the whole record, so a lost one heals by itself.
 */
export class RoomWriter {
  /** How the last write went. */
  state: WriteState = 'written';
  hasStoredEnd = false;
  private checkpoint: Uint8Array | undefined;
  private writing: Promise<unknown> = Promise.resolve();
  private next: Promise<WriteState> | undefined;
  private cancelRetry: (() => void) | undefined;
  private closed = false;

  constructor(
    private readonly host: Pick<HostContext, 'clock' | 'directory' | 'metrics'>,
    private readonly log: Logger,
    private readonly room: { readonly record: RoomRecord; superseded(): void },
    private replay: ReplayTail | undefined,
  ) {}

  get replayBytes(): number {
    return this.replay?.length ?? 0;
  }

  add({ checkpoint, replayChunk }: Save): void {
    this.checkpoint = checkpoint;
    this.addToReplay(replayChunk);
  }

  addToReplay(chunk: Uint8Array): void {
    if (this.replay && !this.replay.append(chunk)) this.abandonReplay('it outgrew its limit');
  }

  /** Resolves once everything so far has been stored, or has failed to be. Never rejects. */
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

  close(): void {
    this.closed = true;
    this.cancelRetry?.();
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
    const { record } = this.room;
    const { checkpoint, replayBytes } = this;
    const replay = this.replay?.unstored() ?? { offset: 0, bytes: new Uint8Array() };
    const outcome = await this.host.directory.writeRoom(record, {
      checkpoint: checkpoint && !record.end ? packResumePoint({ checkpoint, replayBytes }) : undefined,
      replay,
    });
    if (outcome === 'superseded') return outcome;
    if (outcome === 'replay-gap') {
      if (this.replay && !this.replay.rewind()) this.abandonReplay('the directory lost its start');
      return this.store();
    }
    this.replay?.markStored(replay);
    if (this.checkpoint === checkpoint) this.checkpoint = undefined;
    if (record.end) {
      this.hasStoredEnd = true;
      this.replay = this.checkpoint = undefined;
    }
    return outcome;
  }

  private abandonReplay(why: string): void {
    this.replay = undefined;
    this.host.metrics.replayAbandoned();
    this.log.warn(`This match will have no replay: ${why}`);
  }
}
