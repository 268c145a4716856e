import type { Logger } from 'pino';
import { ApiError } from '#core/api';
import type { BuiltGame } from '#server/builds';
import { NotOwnerError, type RoomEnd, type RoomRecord } from '#server/cluster';
import { endChunk } from '#core/record';
import type { Save } from '#core/room';
import type { MatchListener, MatchOutcome, Reservation, RunningMatch } from '#server/runtime';
import type { HostContext } from './context.js';
import { RoomWriter } from './room-writer.js';
import { PROVEN_AFTER_SECONDS } from './limits.js';
import type { ReplayTail } from './replay.js';
import { roomEnded } from './seat-rules.js';
import { memberOf, Seats } from './seats.js';

export type Ending = Pick<RoomEnd, 'reason' | 'tick' | 'result' | 'error'>;

export interface RoomEvents {
  ended(room: HostedRoom): void;
  /** Another host has it now, or will have. */
  gone(room: HostedRoom): void;
  /** Its thread was lost through no fault of its own. */
  interrupted(room: HostedRoom): void;
}

/** A room that this host owns: its record, the match that runs for it, and the journal that stores both. */
export class HostedRoom {
  readonly log: Logger;
  readonly writer: RoomWriter;
  /** The match's latest. */
  checkpoint: Uint8Array | undefined;
  private running: { match: RunningMatch; seats: Seats } | undefined;
  private closing = false;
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

  /** The match and its seats, or the refusal that says why there are none. */
  get live(): { match: RunningMatch; seats: Seats } {
    if (this.gone) throw new NotOwnerError();
    if (this.closing || this.record.end) throw roomEnded();
    if (!this.running) throw new ApiError('unavailable', 'The match is being restored. Try again in a moment.');
    return this.running;
  }

  get isRunning(): boolean {
    return !!this.running && !this.closing;
  }

  /** Whoever was told that the room has ended asks next how, which is not known while it is closing. */
  async settledRecord(): Promise<RoomRecord> {
    if (this.closing) await this.over;
    return this.record;
  }

  /** Starts the match, from `checkpoint` if there is one. */
  async launch(game: BuiltGame, reservation: Reservation): Promise<void> {
    const { checkpoint } = this;
    const { seed, settings, startHeld, seats } = this.record;
    const restore = checkpoint && { checkpoint, members: seats.map(memberOf) };
    const setup = { seed, options: settings.options, lockstep: settings.lockstep, holdStart: startHeld, restore };
    const match = await reservation.start(setup, this.listener(game));
    if (this.gone) {
      match.kill();
      throw new NotOwnerError();
    }
    this.change({
      build: game.build,
      udpPort: match.udpPort,
      seats: seats.map((seat) => (seat.status === 'connected' ? { ...seat, status: 'dropped' } : seat)),
    });
    this.running = { match, seats: new Seats(this.host, this, match) };
    // It was closed between two of its matches.
    if (this.closing) match.end('closed');
  }

  change(changes: Partial<RoomRecord>): void {
    if (this.record.end) return;
    this.record = { ...this.record, ...changes, revision: this.record.revision + 1 };
    void this.writer.write();
  }

  /** Asks the match to end. `over` follows. */
  end(reason: 'empty' | 'closed'): void {
    this.closing = true;
    this.running?.match.end(reason);
  }

  /** Stops the match between two ticks. Resolves to it, to be redirected, or to undefined if it stopped otherwise. */
  async suspend(): Promise<RunningMatch | undefined> {
    const match = this.running?.match;
    this.running?.seats.close();
    const save = await match?.suspend().catch(() => undefined);
    if (!save) return undefined;
    this.running = undefined;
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
      end: { ...end, atMs: Date.now(), replayBytes, announce: !!this.host.onResult },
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
    this.running?.seats.close();
    this.writer.close();
    this.events.gone(this);
    this.resolveOver();
  }

  private listener({ layout }: BuiltGame): MatchListener {
    let firstTick: number | undefined;
    let saves = 0;
    return {
      notice: (notice) => {
        if (notice.type === 'started') this.change({ state: 'playing', startHeld: false });
        else if (notice.type === 'joinable') this.change({ joinable: notice.joinable });
        else this.running?.seats.notice(notice);
      },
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
          this.finish(this.endOf(outcome));
        } else {
          this.abort(this.endOf(outcome));
        }
        return this.writer.writePromptly();
      },
      interrupted: () => {
        this.stopSeats();
        if (this.closing) this.abort({ reason: 'closed' });
        else if (!this.gone) this.events.interrupted(this);
      },
    };
  }

  private keep(save: Save): void {
    this.checkpoint = save.checkpoint;
    this.writer.add(save);
  }

  private stopSeats(): void {
    this.running?.seats.close();
    this.running = undefined;
  }

  private endOf(outcome: MatchOutcome): Ending {
    if ('error' in outcome) return outcome;
    const result = outcome.result && {
      match: outcome.result.match,
      players: outcome.result.players.map((row) => {
        const { name = row.name ?? '', identity } = this.running?.seats.occupant(row.player) ?? {};
        return { ...row, name, ...(identity !== undefined && { identity }) };
      }),
    };
    return { ...outcome, result };
  }
}
