import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import { ApiError, type SendRequest } from '#core/api';
import { endChunk, replayChunksOf } from '#core/record';
import { undeliveredReports, type Save } from '#core/room';
import { applyCommand, isWorld, memberWith, requireMember, roomEnded, type RoomCommand } from '#core/seats';
import { checkValues, findNamed } from '#core/sim';
import { encodeTicket } from '#core/wire';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, within, type RoomEnd, type RoomRecord } from '#server/cluster';
import type { ThreadedMatch } from '#server/runtime';
import { BackEndLink } from './back-end.js';
import type { HostContext } from './context.js';
import { WRITE_RETRY_MS, WRITE_TIMEOUT_MS } from './limits.js';
import type { ReplayTail } from './replay.js';
import type { ResumePoint } from './resume-point.js';
import { RoomWriter } from './room-writer.js';
import type { TicketIssuer } from './tickets.js';

export type Ending = Pick<RoomEnd, 'reason' | 'tick' | 'result' | 'error'>;

/** A room's match, from a start on this host until it next stops. */
interface MatchRun {
  readonly match: ThreadedMatch;
  readonly game: BuiltGame;
  readonly tickets: TicketIssuer;
  /** Nobody needs the match for now. */
  onIdle(): void;
}

const notYet = (what: string) => new ApiError('unavailable', `${what}. Try again in a moment.`);

/** A room that this host owns: its record, the match that runs for it, and the writer that stores both. */
export class HostedRoom {
  readonly log: Logger;
  readonly writer: RoomWriter;
  readonly backEnd: BackEndLink;
  /** What the match last went on from under another schema, until the new build has proved itself. */
  beforeSchemaChange: ResumePoint | undefined;
  /** Undefined between two of its matches, and after the last. */
  running: MatchRun | undefined;
  /** Another host has it now, or will have. */
  gone = false;
  private cancelWait: (() => void) | undefined;
  /** What others are shown until the end is stored. */
  private lastOpenRecord: RoomRecord;
  private resolveOver!: () => void;
  /** Resolves when the room's end is stored, or the room has gone. */
  readonly over = new Promise<void>((resolve) => (this.resolveOver = resolve));

  constructor(
    readonly host: HostContext,
    public record: RoomRecord,
    replay: ReplayTail | undefined,
    /** What the last owner stored. */
    private inherited?: ResumePoint,
  ) {
    this.lastOpenRecord = record;
    this.log = host.log.child({ room: record.id });
    this.writer = new RoomWriter(this, replay);
    this.backEnd = new BackEndLink(this);
  }

  /** Throws the refusal that says why there is none. */
  get match(): ThreadedMatch {
    this.requireOpen();
    if (!this.running) throw notYet('The match is being restored');
    return this.running.match;
  }

  get isRunning(): boolean {
    return !!this.running && !this.record.closing;
  }

  /** Whoever was told that the room has ended asks next how, which is not known while it is closing. */
  async settledRecord(): Promise<RoomRecord> {
    if (this.record.closing || this.record.end) await within(this.host.clock, WRITE_TIMEOUT_MS, this.over);
    if (this.gone) throw new NotOwnerError();
    return this.writer.hasStoredEnd ? this.record : this.lastOpenRecord;
  }

  /** It has no match for now, and has not ended. */
  get isPaused(): boolean {
    return !this.running && !this.record.end && !this.gone;
  }

  /** Only its rules or an operator may end it. */
  get isWorld(): boolean {
    return isWorld(this.record) && !this.gone;
  }

  get resumePoint(): ResumePoint | undefined {
    return this.writer.latest ?? this.inherited;
  }

  /** Does the work once nothing else is being done to the room, and holds back its commands meanwhile. */
  exclusively<T>(work: (room: HostedRoom) => Promise<T>): Promise<T> {
    return this.host.rooms.exclusively(this.record.id, () => work(this));
  }

  /** Runs the seat rules, tells the match its lineup, and returns the tickets of those admitted. */
  apply(command: RoomCommand): string[] {
    this.requireOpen();
    const { host, running } = this;
    const nowMs = host.clock.nowMs();
    const { room, lineup, admitted, nextDeadlineMs, shouldSleep } = applyCommand(this.record, command, nowMs, host);
    // Only a close can be kept for the next match.
    const match = command.type === 'close' ? running?.match : this.match;
    if (!isDeepStrictEqual(room, this.record)) this.change(room);
    if (!running || !match) return [];

    match.tell({ type: 'follow', lineup });
    running.tickets.keepOnly(room.members);
    this.cancelWait?.();
    // A room cannot be put to sleep while its writes fail, so that is tried again.
    const waitMs = Math.min(nextDeadlineMs - nowMs, shouldSleep ? WRITE_RETRY_MS : Infinity);
    this.cancelWait = host.clock.after(waitMs, () => this.apply({ type: 'wait' }));
    if (shouldSleep && this.backEnd.isIdle) running.onIdle();
    return admitted.map((tokenHash) => {
      const credentials = running.tickets.newCredentials(memberWith(room, tokenHash)?.id ?? 0);
      match.tell({ type: 'admit', admission: { tokenHash, credentials } });
      return encodeTicket(credentials);
    });
  }

  /** As `apply`, for a command that matters only to the running match. */
  note(command: RoomCommand): void {
    if (this.running && !this.gone) this.apply(command);
  }

  /** Resolves once the tick that applied the command is stored. */
  send({ id, name, values = {} }: SendRequest & { id: string }): Promise<void> {
    const { match, record } = this;
    if (record.closing) throw roomEnded();
    const { serverCommands } = this.running!.game.layout;
    let checked;
    try {
      checked = checkValues(findNamed(serverCommands, name, 'this game has no server command'), values);
    } catch (error) {
      throw new ApiError('bad_request', (error as Error).message);
    }
    if (record.state === 'waiting') throw new ApiError('not_started', 'The match has not started yet.');
    return this.backEnd.send(match, { id, name, values: checked });
  }

  attach(tokenHash: string, socket: WebSocket): void {
    const { id } = requireMember(this.record, tokenHash);
    const { match } = this;
    if (socket.readyState !== socket.OPEN) return;
    this.running!.tickets.addSocket(id, socket);
    match.attach(socket);
  }

  change(changes: Partial<RoomRecord>): void {
    if (this.record.end) return;
    this.record = { ...this.record, ...changes, revision: this.record.revision + 1 };
    if (!this.record.end) this.lastOpenRecord = this.record;
    void this.writer.write();
  }

  addSave(save: Save, build: string, isBase: boolean): void {
    this.inherited = undefined;
    this.writer.addSave(save, build, isBase);
    this.backEnd.add(save.news);
  }

  /** Stops the match between two ticks. Resolves to it, to be redirected, or to undefined if it stopped otherwise. */
  async suspend(): Promise<ThreadedMatch | undefined> {
    const match = this.running?.match;
    this.cancelWait?.();
    const save = await match?.suspend().catch(() => undefined);
    if (!save) return undefined;
    this.clearRun();
    this.addSave(save, this.record.build, true);
    return match;
  }

  /** Ends a room whose match is not there to end its own replay. */
  abort(end: Ending): void {
    const { checkpoint, increments = [] } = this.resumePoint ?? {};
    if (checkpoint) this.backEnd.keep(undeliveredReports(checkpoint, increments));
    this.writer.addToReplay(replayChunksOf(increments));
    this.writer.addToReplay(endChunk({ reason: end.reason }));
    this.finish(end);
  }

  /** Writes the room's one result. */
  finish(end: Ending): void {
    if (this.gone || this.record.end) return;
    const { reason, error, tick } = end;
    this.clearRun();
    this.inherited = undefined;
    const { replayBytes } = this.writer;
    const { clock, onReport, onResult } = this.host;
    const reports = onReport && this.backEnd.undelivered.length > 0 ? this.backEnd.undelivered.slice() : undefined;
    this.change({
      state: 'ended',
      end: { ...end, atMs: clock.wallMs(), replayBytes, reports, announce: !!(onResult ?? reports) },
    });
    this.log[error ? 'error' : 'info']({ reason, tick, error }, 'Room ended');
    this.host.rooms.add(this);
  }

  endStored(): void {
    this.host.metrics.ended(this.record.end!.reason);
    this.host.deliverResults();
    this.resolveOver();
  }

  superseded(): void {
    if (this.gone) return;
    if (this.running) this.log.warn('Another host has taken this room: stopping it here');
    void this.suspend().then((match) => match?.redirect());
    this.releaseOwnership();
  }

  /** From here on this host neither writes the room nor answers for it. */
  releaseOwnership(): void {
    this.gone = true;
    this.cancelWait?.();
    this.writer.close();
    this.host.rooms.remove(this);
    this.resolveOver();
  }

  /** An end that is not stored may yet be undone, so nobody is told of it. */
  requireOpen(): void {
    if (this.gone) throw new NotOwnerError();
    if (this.record.end) throw this.writer.hasStoredEnd ? roomEnded() : notYet("The match's end is being stored");
  }

  /** The match has stopped. */
  clearRun(): void {
    this.cancelWait?.();
    this.running = undefined;
  }
}
