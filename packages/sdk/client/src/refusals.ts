// Why a seat cannot be had, in the lobby's terms and in a connection's.
import type { Room, Seat } from '#core/api';
import type { CloseReason } from '#core/session';
import { LobbyError } from './http.js';

/** A proxy's own answer is `unavailable` whatever its status: some say 404 while the server restarts. */
const TRANSIENT_CODES: readonly string[] = ['unavailable', 'rate_limited', 'request_timeout'];

/** Whether asking the lobby again would get the same answer. */
export const isFinal = (error: unknown): error is LobbyError =>
  error instanceof LobbyError && error.status >= 400 && error.status < 500 && !TRANSIENT_CODES.includes(error.code);

const MIN_RETRY_MS = 200;
const MAX_RETRY_MS = 2000;

/**
 * The backoff between two attempts to rejoin: short while a restore is likely, and then longer. `jitter`, from 0 to 1,
 * keeps the players of an outage from all asking at once.
 */
export const retryGapMs = (elapsedMs: number, jitter: number): number =>
  Math.min(MAX_RETRY_MS, Math.max(MIN_RETRY_MS, elapsedMs / 6)) * (1 - jitter / 2);

/**
 * Why a refused rejoin closes the connection, or undefined if a later one may succeed. `room` is the lobby's present
 * record, which a seat that is no longer held does not get for a private room.
 */
export function closeReasonOf({ code }: LobbyError, seat: Seat, room: Room | undefined): CloseReason | undefined {
  if (code === 'kicked') return code;
  if (!room) return code === 'seat_expired' ? 'timed-out' : 'lost';
  if (room.endReason || code === 'room_ended') return room.endReason;
  // Lobbies can disagree while the directory is being refilled.
  if (code === 'room_not_found' && !room.private) return undefined;
  const member = room.members.find(({ id, bot }) => id === seat.memberId && !bot);
  // The identity is shown only to a token that the member still has. A later join has displaced this one, but if that
  // join is cancelled this token works again.
  if (member?.identity !== undefined) return undefined;
  return member ? 'replaced' : 'timed-out';
}

export function refusalToEnter(reason: CloseReason, failure: string): LobbyError {
  if (reason === 'unreachable') return new LobbyError(reason, 0, `Could not enter the room: ${failure}.`);
  if (reason === 'incompatible')
    return new LobbyError(
      'outdated_client',
      0,
      "This version of the game is not the room's: its schema or its protocol differs. Please update it.",
    );
  if (reason === 'kicked') return new LobbyError('kicked', 0, 'This seat was removed from the room.');
  if (reason === 'timed-out' || reason === 'left' || reason === 'replaced')
    return new LobbyError('seat_expired', 0, 'This seat is no longer held.');
  return new LobbyError('room_ended', 0, 'The room has ended.');
}
