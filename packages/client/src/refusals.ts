// Why a seat cannot be had, in the lobby's terms and in a connection's.
import type { CloseReason } from '#session';
import { LobbyError } from './http.js';

/** Whether asking the lobby again would get the same answer. */
export const isFinal = (error: unknown): error is LobbyError =>
  error instanceof LobbyError && error.status >= 400 && error.status < 500 && error.status !== 429;

export const closeReasonOf = ({ code }: LobbyError): CloseReason =>
  code === 'seat_expired' ? 'timed-out' : code === 'kicked' ? code : 'lost';

export function refusalToEnter(reason: CloseReason, failure: string): LobbyError {
  if (reason === 'lost') return new LobbyError('unreachable', 0, `Could not enter the room: ${failure}.`);
  if (reason === 'incompatible')
    return new LobbyError('bad_request', 0, "The room's game has another schema than the one passed as `game`.");
  if (reason === 'kicked') return new LobbyError('kicked', 0, 'This seat was removed from the room.');
  if (reason === 'timed-out' || reason === 'left' || reason === 'replaced')
    return new LobbyError('seat_expired', 0, 'This seat is no longer held.');
  return new LobbyError('room_ended', 0, 'The room has ended.');
}
