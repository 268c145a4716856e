import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import { ApiError, type SendRequest } from '#core/api';
import { endChunk, replayChunksOf } from '#core/record';
import { undeliveredReports } from '#core/room';
import { applyCommand, isWorld, memberWith, requireMember, roomEnded, type RoomCommand } from '#core/seats';
import { checkValues, findNamed, type Layout } from '#core/sim';
import { encodeTicket } from '#core/wire';
import type { BuiltGame } from '#server/builds';
import { checkpointSpacing, NotOwnerError, within, type RoomEnd, type RoomRecord } from '#server/cluster';
import type { MatchListener, Reservation, RunningMatch } from '#server/runtime';
import { BackEndLink } from './back-end.js';
import type { HostContext } from './context.js';
import {
  BUILD_PROVEN_AFTER_SECONDS,
  MAX_TICKS_PER_RUN,
  PROVEN_AFTER_SECONDS,
  WRITE_RETRY_MS,
  WRITE_TIMEOUT_MS,
} from './limits.js';
import type { ReplayTail } from './replay.js';
import type { ResumePoint } from './resume-point.js';
import { RoomWriter } from './room-writer.js';
import { changesUnder, setupOf } from './schema-change.js';
import { TicketIssuer } from './tickets.js';

export type Ending = Pick<RoomEnd, 'reason' | 'tick' | 'result' | 'error'>;

export interface RoomEvents {
  ended(room: HostedRoom): void;
  endStored(room: HostedRoom): void;
  /** Its match crashed under a build that it had only just been given. */
  buildFailed(room: HostedRoom): void;
  /** It is a world, and its match crashed or hung. */
  worldFailed(room: HostedRoom, error: string): void;
  /** Another host has it now, or will have. */
  gone(room: HostedRoom): void;
  /** Its thread was lost, and its match was not the cause. */
  interrupted(room: HostedRoom): void;
  /** Its match must stop and go on from its checkpoint: in a thread of its own, or with its ticks renumbered. */
  needsRestart(room: HostedRoom): void;
  /** Nobody needs its match for now. */
  idle(room: HostedRoom): void;
}

/** Whether a game tells a studio of its ticks, or takes its commands. A tick that was stored must then never be undone. */
export const talksToBackEnd = ({ layout }: BuiltGame): boolean =>
  layout.reports.length + layout.serverCommands.length > 0;

const notYet = (what: string) => new ApiError('unavailable', `${what}. Try again in a moment.`);

/** A room that this host owns: its record, the match that runs for it, and the writer that stores both. */
export class HostedRoom {
  /** The hash of the `bot.ts` that its match was started with. */
  botBuild: string | undefined;
  readonly log: Logger;
  readonly writer: RoomWriter;
  readonly backEnd: BackEndLink;
  /** What the match last went on from under another schema, until the new build has proved itself. */
  beforeSchemaChange: ResumePoint | undefined;
  /** Undefined between two of its matches, and after the last. */
  private running: { match: RunningMatch; layout: Layout; tickets: TicketIssuer } | undefined;
  private cancelWait: (() => void) | undefined;
  private gone = false;
  /** What others are shown until the end is stored. */
  private lastOpenRecord: RoomRecord;
  private resolveOver!: () => void;
  /** Resolves when the room's end is stored, or the room has gone. */
  readonly over = new Promise<void>((resolve) => (this.resolveOver = resolve));

  constructor(
    private readonly host: HostContext,
    private readonly events: RoomEvents,
    public record: RoomRecord,
    replay: ReplayTail | undefined,
    /** What the last owner stored. */
    private inherited?: ResumePoint,
  ) {
    this.lastOpenRecord = record;
    this.log = host.log.child({ room: record.id });
    this.writer = new RoomWriter(host, this.log, this, replay);
    this.backEnd = new BackEndLink(host, this);
  }

  /** Throws the refusal that says why there is none. */
  get match(): RunningMatch {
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
    return this.writer.resumePoint ?? this.inherited;
  }

  /** Starts the match, from `point` if there is one. */
  async launch(game: BuiltGame, reservation: Reservation, point?: ResumePoint): Promise<void> {
    const { host } = this;
    let changes;
    try {
      changes = changesUnder(this.record, game);
    } catch (error) {
      reservation.cancel();
      throw error;
    }
    this.botBuild = game.bot?.build;
    const { settings, maxPlayers } = { ...this.record, ...changes };
    const setup = setupOf(host, { ...this.record, ...changes }, point);
    const match = await reservation.start(
      { ...setup, screensChat: !!host.filterChat, checkpointSpacing: checkpointSpacing(host.pool.roomCount()) },
      this.listener(game),
    );
    if (this.gone) {
      match.kill();
      throw new NotOwnerError();
    }
    this.running = { match, layout: game.layout, tickets: new TicketIssuer(host, maxPlayers) };
    this.writer.durable = talksToBackEnd(game) || !!settings.persistent;
    this.change({
      ...changes,
      udpPort: match.udpPort,
      asleepUntilMs: undefined,
      retryAtMs: undefined,
    });
    this.apply({ type: 'resume' });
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

    match.follow(lineup);
    running.tickets.keepOnly(room.members);
    this.cancelWait?.();
    // A room cannot be put to sleep while its writes fail, so that is tried again.
    const waitMs = Math.min(nextDeadlineMs - nowMs, shouldSleep ? WRITE_RETRY_MS : Infinity);
    this.cancelWait = host.clock.after(waitMs, () => this.apply({ type: 'wait' }));
    if (shouldSleep && this.backEnd.isIdle) this.events.idle(this);
    return admitted.map((tokenHash) => {
      const credentials = running.tickets.newCredentials(memberWith(room, tokenHash)?.id ?? 0);
      match.admit({ tokenHash, credentials });
      return encodeTicket(credentials);
    });
  }

  /** As `apply`, for a command that matters only to the running match. */
  note(command: RoomCommand): void {
    if (this.running && !this.gone) this.apply(command);
  }

  tellMatch(act: (match: RunningMatch) => void): void {
    if (this.running) act(this.running.match);
  }

  /** Resolves once the tick that applied the command is stored. */
  send({ id, name, values = {} }: SendRequest & { id: string }): Promise<void> {
    const { match, record } = this;
    if (record.closing) throw roomEnded();
    let checked;
    try {
      checked = checkValues(
        findNamed(this.running!.layout.serverCommands, name, 'this game has no server command'),
        values,
      );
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

  /** Stops the match between two ticks. Resolves to it, to be redirected, or to undefined if it stopped otherwise. */
  async suspend(): Promise<RunningMatch | undefined> {
    const match = this.running?.match;
    this.cancelWait?.();
    const save = await match?.suspend().catch(() => undefined);
    if (!save) return undefined;
    this.stopSeats();
    this.inherited = undefined;
    this.writer.addSave(save, this.record.build, true);
    this.backEnd.add(save.tick, save.news);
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
  private finish(end: Ending): void {
    if (this.gone || this.record.end) return;
    const { reason, error, tick } = end;
    this.stopSeats();
    this.inherited = undefined;
    this.backEnd.close();
    const { replayBytes } = this.writer;
    const { clock, onReport, onResult } = this.host;
    const reports = onReport && this.backEnd.undelivered.length > 0 ? this.backEnd.undelivered.slice() : undefined;
    this.change({
      state: 'ended',
      end: { ...end, atMs: clock.wallMs(), replayBytes, reports, announce: !!(onResult ?? reports) },
    });
    this.log[error ? 'error' : 'info']({ reason, tick, error }, 'Room ended');
    this.events.ended(this);
  }

  endStored(): void {
    this.host.metrics.ended(this.record.end!.reason);
    this.events.endStored(this);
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
    this.backEnd.close();
    this.events.gone(this);
    this.resolveOver();
  }

  /** An end that is not stored may yet be undone, so nobody is told of it. */
  requireOpen(): void {
    if (this.gone) throw new NotOwnerError();
    if (this.record.end) throw this.writer.hasStoredEnd ? roomEnded() : notYet("The match's end is being stored");
  }

  private listener({ layout, build }: BuiltGame): MatchListener {
    const { clock } = this.host;
    let first: { tick: number; atMs: number } | undefined;
    return {
      command: (command) => this.note(command),
      warn: (message) => this.log.warn(message),
      screenChat: async ({ memberId, text }) => {
        const sender = this.record.members.find(({ id }) => id === memberId);
        try {
          return (sender && (await this.host.filterChat?.(this.record, sender, text))) ?? '';
        } catch (err) {
          this.log.warn({ err }, 'The filterChat hook failed, and the line was dropped');
          return '';
        }
      },
      save: (save) => {
        this.inherited = undefined;
        this.writer.addSave(save, build, !first);
        this.backEnd.add(save.tick, save.news);
        first ??= { tick: save.tick, atMs: clock.nowMs() };
        if (this.record.state === 'waiting') this.noteRunFor((clock.nowMs() - first.atMs) / 1000);
        void this.writer.write();
      },
      increment: (increment) => {
        this.writer.addIncrement(increment);
        this.backEnd.add(increment.tick, increment.news);
        this.noteRunFor((increment.tick - first!.tick) / layout.tickRate);
        if (this.isWorld && increment.tick - first!.tick > MAX_TICKS_PER_RUN) this.events.needsRestart(this);
      },
      ended: async (outcome, lastSave) => {
        if ('error' in outcome && this.isOnTrial(build)) {
          this.stopSeats();
          this.noteFailedBuild(build, outcome.error);
          this.events.buildFailed(this);
          return false;
        }
        if ('error' in outcome && this.isWorld) {
          this.stopSeats();
          this.events.worldFailed(this, outcome.error);
          return false;
        }
        if (lastSave) {
          this.backEnd.keep(lastSave.news?.reports ?? []);
          this.writer.addToReplay(lastSave.replayChunk);
          this.finish(outcome);
        } else {
          this.abort(outcome);
        }
        await this.over;
        return this.writer.hasStoredEnd;
      },
      outgrewThread: () => this.events.needsRestart(this),
      interrupted: () => {
        this.stopSeats();
        if (this.record.closing) this.abort({ reason: this.record.closing });
        else if (!this.gone) this.events.interrupted(this);
      },
    };
  }

  /** Whether the match has only just come to that build, from one that worked. */
  isOnTrial(build: string): boolean {
    const { lastGoodBuild = build, closing } = this.record;
    return lastGoodBuild !== build && !closing && !this.gone;
  }

  noteFailedBuild(build: string, error: string, goodBuild = this.record.lastGoodBuild): void {
    this.log.error({ build, error }, `The new build failed. The match goes back to ${goodBuild}`);
    this.host.metrics.buildFailed();
    this.change({ failedBuild: build });
  }

  private noteRunFor(seconds: number): void {
    const { restoresInARow, lastGoodBuild } = this.record;
    if (restoresInARow > 0 && seconds >= PROVEN_AFTER_SECONDS) this.change({ restoresInARow: 0 });
    if (seconds < BUILD_PROVEN_AFTER_SECONDS) return;
    this.beforeSchemaChange = undefined;
    if (lastGoodBuild) this.change({ lastGoodBuild: undefined });
  }

  private stopSeats(): void {
    this.cancelWait?.();
    this.running = undefined;
  }
}
