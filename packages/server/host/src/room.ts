import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import { ApiError } from '#core/api';
import { endChunk } from '#core/record';
import type { Save } from '#core/room';
import { applyCommand, memberWith, requireMember, roomEnded, type RoomCommand } from '#core/seats';
import { encodeTicket } from '#core/wire';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, type RoomEnd, type RoomRecord } from '#server/cluster';
import type { MatchListener, Reservation, RunningMatch } from '#server/runtime';
import type { HostContext } from './context.js';
import { PROVEN_AFTER_SECONDS } from './limits.js';
import type { ReplayTail } from './replay.js';
import { RoomWriter } from './room-writer.js';
import { TicketIssuer } from './tickets.js';

export type Ending = Pick<RoomEnd, 'reason' | 'tick' | 'result' | 'error'>;

export interface RoomEvents {
  ended(room: HostedRoom): void;
  /** Another host has it now, or will have. */
  gone(room: HostedRoom): void;
  /** Its thread was lost through no fault of its own. */
  interrupted(room: HostedRoom): void;
  /** Nobody needs its match for now. */
  idle(room: HostedRoom): void;
}

/** A room that this host owns: its record, the match that runs for it, and the writer that stores both. */
export class HostedRoom {
  readonly log: Logger;
  readonly writer: RoomWriter;
  /** The match's latest. */
  checkpoint: Uint8Array | undefined;
  /** Undefined between two of its matches, and after the last. */
  private running: { match: RunningMatch; tickets: TicketIssuer } | undefined;
  private cancelWait: (() => void) | undefined;
  private gone = false;
  private resolveOver!: () => void;
  /** Resolves when the room has ended or gone. */
  readonly over = new Promise<void>((resolve) => (this.resolveOver = resolve));

  constructor(
    private readonly host: HostContext,
    private readonly events: RoomEvents,
    public record: RoomRecord,
    replay: ReplayTail | undefined,
  ) {
    this.log = host.log.child({ room: record.id });
    this.writer = new RoomWriter(host, this.log, this, replay);
  }

  /** Throws the refusal that says why there is none. */
  get match(): RunningMatch {
    if (this.gone) throw new NotOwnerError();
    if (this.record.end) throw roomEnded();
    if (!this.running) throw new ApiError('unavailable', 'The match is being restored. Try again in a moment.');
    return this.running.match;
  }

  get isRunning(): boolean {
    return !!this.running && !this.record.closing;
  }

  /** Whoever was told that the room has ended asks next how, which is not known while it is closing. */
  async settledRecord(): Promise<RoomRecord> {
    if (this.record.closing) await this.over;
    return this.record;
  }

  /** Starts the match, from `checkpoint` if there is one. */
  async launch(game: BuiltGame, reservation: Reservation): Promise<void> {
    const { host, checkpoint } = this;
    const { seed, settings, maxPlayers } = this.record;
    const { lineup } = applyCommand(this.record, { type: 'resume' }, host.clock.nowMs(), host);
    const setup = { seed, options: settings.options, lockstep: settings.lockstep, lineup, checkpoint };
    const match = await reservation.start(setup, this.listener(game));
    if (this.gone) {
      match.kill();
      throw new NotOwnerError();
    }
    this.running = { match, tickets: new TicketIssuer(host, maxPlayers) };
    this.change({ build: game.build, udpPort: match.udpPort, asleepUntilMs: undefined });
    this.apply({ type: 'resume' });
  }

  /** Runs the seat rules, tells the match its lineup, and returns the tickets of those admitted. */
  apply(command: RoomCommand): string[] {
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
    this.cancelWait = host.clock.after(nextDeadlineMs - nowMs, () => this.apply({ type: 'wait' }));
    if (shouldSleep) this.events.idle(this);
    return admitted.map((tokenHash) => {
      const credentials = running.tickets.newCredentials(memberWith(room, tokenHash)?.id ?? 0);
      match.admit({ tokenHash, credentials });
      return encodeTicket(credentials);
    });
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
    void this.writer.write();
  }

  /** Stops the match between two ticks. Resolves to it, to be redirected, or to undefined if it stopped otherwise. */
  async suspend(): Promise<RunningMatch | undefined> {
    const match = this.running?.match;
    this.cancelWait?.();
    const save = await match?.suspend().catch(() => undefined);
    if (!save) return undefined;
    this.stopSeats();
    this.keep(save);
    return match;
  }

  /** Ends a room whose match is not there to end its own replay. */
  abort(end: Ending): void {
    this.writer.addToReplay(endChunk({ reason: end.reason }));
    this.finish(end);
  }

  /** Writes the room's one result. */
  private finish(end: Ending): void {
    if (this.gone || this.record.end) return;
    const { reason, error, tick } = end;
    this.stopSeats();
    this.checkpoint = undefined;
    const { replayBytes } = this.writer;
    this.change({
      state: 'ended',
      end: { ...end, atMs: this.host.clock.wallMs(), replayBytes, announce: !!this.host.onResult },
    });
    this.host.metrics.ended(reason);
    this.log[error ? 'error' : 'info']({ reason, tick, error }, 'Room ended');
    this.events.ended(this);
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
    this.events.gone(this);
    this.resolveOver();
  }

  private listener({ layout }: BuiltGame): MatchListener {
    let firstTick: number | undefined;
    let saves = 0;
    return {
      command: (command) => void (this.running && !this.gone && this.apply(command)),
      save: (save) => {
        this.keep(save);
        firstTick ??= save.tick;
        // A waiting room runs no ticks, but it is saved once a second.
        const seconds = this.record.state === 'waiting' ? saves++ : (save.tick - firstTick) / layout.tickRate;
        if (this.record.restoresInARow > 0 && seconds >= PROVEN_AFTER_SECONDS) this.change({ restoresInARow: 0 });
        void this.writer.write();
      },
      ended: (outcome, lastSave) => {
        if (lastSave) {
          this.keep(lastSave);
          this.finish(outcome);
        } else {
          this.abort(outcome);
        }
        return this.writer.writePromptly();
      },
      interrupted: () => {
        this.stopSeats();
        if (this.record.closing) this.abort({ reason: this.record.closing });
        else if (!this.gone) this.events.interrupted(this);
      },
    };
  }

  private keep(save: Save): void {
    this.checkpoint = save.checkpoint;
    this.writer.add(save);
  }

  private stopSeats(): void {
    this.cancelWait?.();
    this.running = undefined;
  }
}
