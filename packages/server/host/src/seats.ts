import { ApiError } from '#core/api';
import {
  Deadlines,
  type Deadline,
  type Grant,
  type JoinRequest,
  type RoomRecord,
  type SeatRecord,
} from '#server/cluster';
import type { Member, Notice, RemovalReason } from '#core/room';
import type { RunningMatch } from '#server/runtime';
import { encodeTicket } from '#core/wire';
import type { WebSocket } from 'ws';
import type { HostOptions } from './context.js';
import { GROUP_WAIT_MS, MAX_REMEMBERED_DEPARTURES, MAX_REMEMBERED_KICKS, MIN_RETURN_MS } from './limits.js';
import { Lines } from './lines.js';
import { isPlayer, requireSeat, seatParty } from './seat-rules.js';

export const memberOf = ({ id, player, name, creator }: SeatRecord): Member => ({ id, player, name, creator });

interface Room {
  readonly record: RoomRecord;
  change(changes: Partial<RoomRecord>): void;
  end(reason: 'empty'): void;
}

/** The seats of a running match: it hands them out, frees them and lets them expire. */
export class Seats {
  private readonly lines: Lines;
  private readonly deadlines = new Deadlines();
  /** Freed seats whose numbers are not handed out until the match has seen them go. */
  private readonly leaving = new Map<SeatRecord, Promise<unknown>>();
  private closed = false;

  constructor(
    private readonly options: HostOptions,
    private readonly room: Room,
    private readonly match: RunningMatch,
  ) {
    this.lines = new Lines(room.record.maxPlayers);
    this.watch(MIN_RETURN_MS);
  }

  /** Whoever the match knows by that number. */
  occupant(player: number): SeatRecord | undefined {
    return [...this.room.record.seats, ...this.leaving.keys()].find((seat) => seat.player === player);
  }

  /** A number that is about to be free is waited for, not refused. The answer is then undefined: ask again. */
  async join(request: JoinRequest): Promise<Grant[] | undefined> {
    const { record } = this.room;
    const seated = seatParty(record, request);
    for (const [{ player }, seen] of this.leaving) {
      if (player !== 0 && seated.some(({ seat }) => seat.player === player)) return void (await seen);
    }
    const others = record.seats.filter(({ id }) => !seated.some(({ seat }) => seat.id === id));
    const seats = [...others, ...seated.map(({ seat }) => seat)].sort((a, b) => a.id - b.id);
    this.change({ seats, lastSeatId: Math.max(record.lastSeatId, ...seats.map(({ id }) => id)) });
    return seated.map(({ seat, token }) => this.grant(seat, token));
  }

  rejoin(token: string): Grant {
    return this.grant(requireSeat(this.room.record, token), token);
  }

  leave(token: string): void {
    this.remove(requireSeat(this.room.record, token), 'left');
  }

  kick(seatId: number): void {
    const seat = this.room.record.seats.find(({ id }) => id === seatId);
    if (!seat) throw new ApiError('not_found', 'That player is not in this room.');
    const kicked = [...this.room.record.kicked, { tokenHash: seat.tokenHash, identity: seat.identity }];
    this.change({ kicked: kicked.slice(-MAX_REMEMBERED_KICKS) });
    this.remove(seat, 'kicked');
  }

  releaseStart(): void {
    this.match.releaseStart();
    this.change({ startHeld: false });
  }

  attach(token: string, socket: WebSocket): void {
    const seat = requireSeat(this.room.record, token);
    if (socket.readyState !== socket.OPEN) return;
    this.lines.addSocket(seat.id, socket);
    this.match.attach(socket);
  }

  notice({ type, memberId }: Extract<Notice, { memberId: number }>): void {
    if (type === 'left') return this.free(memberId, 'left');
    this.change({
      seats: this.room.record.seats.map((seat) => (seat.id === memberId ? { ...seat, status: type } : seat)),
    });
  }

  /** Nothing expires from here on. */
  close(): void {
    this.closed = true;
    this.deadlines.keepOnly([]);
  }

  private grant(seat: SeatRecord, token: string): Grant {
    const credentials = this.lines.newCredentials(seat.id);
    this.match.admit({ member: memberOf(seat), credentials });
    this.deadlines.restart(deadlineKey(seat));
    const { publicHost } = this.options;
    return {
      room: this.room.record,
      seatId: seat.id,
      player: seat.player,
      token,
      ticket: encodeTicket(credentials),
      publicHost,
    };
  }

  private remove(seat: SeatRecord, reason: RemovalReason): void {
    const seen = this.match.remove(seat.id, reason).then(() => this.leaving.delete(seat));
    this.leaving.set(seat, seen);
    this.free(seat.id, reason);
  }

  private free(seatId: number, reason: RemovalReason): void {
    const { seats, state, departed = [] } = this.room.record;
    const seat = seats.find(({ id }) => id === seatId);
    this.lines.free(seatId);
    // A result has no row for a player who has gone, and quitting must not hide a loss.
    if (seat && state === 'playing' && isPlayer(seat) && seat.status !== 'reserved') {
      const { player, name, identity } = seat;
      const others = departed.filter((other) => identity === undefined || other.identity !== identity);
      this.room.change({ departed: [...others, { player, name, identity, reason }].slice(-MAX_REMEMBERED_DEPARTURES) });
    }
    this.change({ seats: seats.filter((other) => other !== seat) });
  }

  private change(changes: Partial<RoomRecord>): void {
    this.room.change(changes);
    this.watch();
  }

  /** `minHoldMs` is for the seats that are found dropped now. */
  private watch(minHoldMs = 0): void {
    if (this.closed) return;
    const { seats, startHeld, settings, expectedPlayers } = this.room.record;
    const { seatTimeoutMs, rejoinTimeoutMs, emptyTimeoutMs } = this.options;
    const wanted: Deadline[] = seats
      .filter((seat) => seat.status !== 'connected')
      .map((seat) => ({
        key: deadlineKey(seat),
        afterMs: seat.status === 'reserved' ? seatTimeoutMs : Math.max(rejoinTimeoutMs, minHoldMs),
        expire: () => this.remove(seat, 'timed-out'),
      }));
    if (!seats.some(isPlayer)) {
      wanted.push({ key: 'empty', afterMs: emptyTimeoutMs, expire: () => this.room.end('empty') });
    } else if (startHeld && !settings.holdStart) {
      const allIn = seats.filter((seat) => isPlayer(seat) && seat.status === 'connected').length >= expectedPlayers;
      if (allIn) return this.releaseStart();
      wanted.push({ key: 'group', afterMs: GROUP_WAIT_MS, expire: () => this.releaseStart() });
    } else if (startHeld && !seats.some((seat) => seat.creator)) {
      // A group must not wait for ever for a creator who has gone.
      wanted.push({ key: 'hold', afterMs: rejoinTimeoutMs, expire: () => this.releaseStart() });
    }
    this.deadlines.keepOnly(wanted);
  }
}

const deadlineKey = (seat: SeatRecord) => `${seat.status} ${seat.id}`;
