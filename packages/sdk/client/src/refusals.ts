// Why a seat cannot be had, in the lobby's terms and in a connection's.
import type { Room, Seat } from '#core/api';
import type { CloseReason } from '#core/session';
import { LobbyError } from './http.js';

/** A proxy's own answer is `unavailable` whatever its status: some say 404 while the server restarts. */
const PASSING: readonly string[] = ['unavailable', 'rate_limited', 'request_timeout'];

/** Whether asking the lobby again would get the same answer. */
export const isFinal = (error: unknown): error is LobbyError =>
  error instanceof LobbyError && error.status >= 400 && error.status < 500 && !PASSING.includes(error.code);

const MIN_RETRY_MS = 200;
const MAX_RETRY_MS = 2000;

/**
 * From one attempt to rejoin to the next. They come quickly while a restore is likely, and then slow down. `chance`, from
 * 0 to 1, keeps the players of an outage from all asking at once.
 */
export const retryGapMs = (elapsedMs: number, chance: number): number =>
  Math.min(MAX_RETRY_MS, Math.max(MIN_RETRY_MS, elapsedMs / 6)) * (1 - chance / 2);

/**
 * `room` is what the lobby says of it now. A private one is not found by a seat that is no longer held. Undefined if a
 * later rejoin may be answered otherwise.
 */
export function closeReasonOf({ code }: LobbyError, seat: Seat, room: Room | undefined): CloseReason | undefined {
  if (code === 'kicked') return code;
  if (!room) return code === 'seat_expired' ? 'timed-out' : 'lost';
  if (room.endReason || code === 'room_ended') return room.endReason;
  // Lobbies can disagree while the directory is being refilled.
  if (code === 'room_not_found' && !room.private) return undefined;
  const member = room.members.find(({ id, bot }) => id === seat.memberId && !bot);
  // Only a token that is still the member's is shown their identity: a later join has set it aside, and may be given up.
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
