// Who may have which seat. These functions read a record and change nothing.
import { ApiError } from '#core/api';
import type { Authority, Joiner, JoinRequest, RoomRecord, SeatRecord } from '#server/cluster';
import { MAX_SPECTATORS } from './limits.js';
import { hashSecret, isCreatorKey, isPassword, newSecret, seatOf, wasKicked } from './secrets.js';

export const roomEnded = (): ApiError => new ApiError('room_ended', 'This room has ended.');
const kicked = () => new ApiError('kicked', 'You were removed from this room.');

export const isPlayer = (seat: SeatRecord): boolean => seat.player !== 0;

export function requireSeat(record: RoomRecord, token: string): SeatRecord {
  if (record.end) throw roomEnded();
  const seat = seatOf(record, token);
  if (seat) return seat;
  throw wasKicked(record, token) ? kicked() : new ApiError('seat_expired', 'Your seat in this room is no longer held.');
}

export function requireAuthority(record: RoomRecord, by: Authority): void {
  if (by === 'operator' || isCreatorKey(record, by.secret) || seatOf(record, by.secret)?.creator) return;
  throw new ApiError('forbidden', "Only the room's creator may do that.");
}

export async function requirePassword(record: RoomRecord, { party, password, invited }: JoinRequest): Promise<void> {
  const { passwordHash } = record.settings;
  if (!passwordHash || invited || party.some((joiner) => holdsKey(record, joiner))) return;
  if (!password) throw new ApiError('password_required', 'This room needs a password.');
  if (!(await isPassword(password, passwordHash))) throw new ApiError('wrong_password', 'That password is wrong.');
}

function holdsKey(record: RoomRecord, { creatorKey }: Joiner): boolean {
  return creatorKey !== undefined && isCreatorKey(record, creatorKey);
}

/** A seat and a token for each of the party, or a refusal. */
export function seatParty(
  record: RoomRecord,
  { party, spectator = false, invited }: JoinRequest,
): { seat: SeatRecord; token: string }[] {
  const held = party.map((joiner) => seatHeldBy(record, joiner, spectator));
  const identities = party.flatMap(({ identity }) => identity ?? []);
  if (new Set(identities).size < identities.length) {
    throw new ApiError('already_seated', 'The same player is in the party twice.');
  }

  const newcomers = held.filter((seat) => !seat).length;
  const numbers = spectator ? spectatorNumbers(record, newcomers) : playerNumbers(record, newcomers);
  let lastId = record.lastSeatId;
  return party.map((joiner, index) => {
    const { name, identity } = joiner;
    const token = newSecret();
    const seat = held[index] ?? { id: ++lastId, player: numbers.shift()!, name, identity, status: 'reserved' as const };
    const creator = !!held[index]?.creator || holdsKey(record, joiner) || !!(invited && joiner.creator);
    return { seat: { ...seat, creator, tokenHash: hashSecret(token) }, token };
  });
}

function seatHeldBy(record: RoomRecord, { identity }: Joiner, spectator: boolean): SeatRecord | undefined {
  if (identity === undefined) return undefined;
  if (record.kicked.some((removed) => removed.identity === identity)) throw kicked();
  const seat = record.seats.find((other) => other.identity === identity);
  if (seat && isPlayer(seat) === spectator) {
    throw new ApiError('already_seated', `You are already ${spectator ? 'playing in' : 'watching'} this room.`);
  }
  return seat;
}

function spectatorNumbers(record: RoomRecord, count: number): number[] {
  if (!record.settings.allowSpectators) throw new ApiError('no_spectators', 'This room does not allow spectators.');
  if (record.seats.filter((seat) => !isPlayer(seat)).length + count > MAX_SPECTATORS) {
    throw new ApiError('room_full', `This room has as many spectators as it can take (${MAX_SPECTATORS}).`);
  }
  return new Array<number>(count).fill(0);
}

function playerNumbers(record: RoomRecord, count: number): number[] {
  if (count > 0 && !record.joinable) throw new ApiError('not_joinable', 'This match takes no new players now.');
  const taken = new Set(record.seats.map((seat) => seat.player));
  const free = Array.from({ length: record.maxPlayers }, (_, index) => index + 1).filter((n) => !taken.has(n));
  if (free.length >= count) return free;
  throw new ApiError('room_full', free.length ? 'This room has too few seats for the party.' : 'This room is full.');
}
