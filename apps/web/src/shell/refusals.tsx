import type { VNode } from 'preact';
import { LobbyError } from 'roomkeep/client';

/** What a player should know and can do. Codes left out have a message from the server that says more. */
const REFUSALS: Partial<Record<LobbyError['code'], string>> = {
  unreachable: 'The server is not answering. Check your connection.',
  unavailable: 'Part of the server is not answering. Try again in a moment.',
  internal: 'Something went wrong on the server. Try again in a moment.',
  no_capacity: 'The server has no space for another room right now. Join an open one, or try again shortly.',
  room_not_found: 'There is no such room. It may have closed long ago, or be private and need its invitation.',
  room_full: 'Every seat in this room is taken.',
  room_ended: 'This room has just ended.',
  not_joinable: 'This match is under way and takes no new players.',
  no_spectators: 'This room does not allow spectators.',
  password_required: 'This room needs its password.',
  wrong_password: 'That is not the password. Ask whoever made the room.',
  seat_expired: 'You were away for too long or joined another room, so your seat was given up.',
  kicked: 'You were removed from this room.',
  room_not_ended: 'This match is still being played.',
};

export const isRefusal = (error: unknown, ...codes: LobbyError['code'][]): boolean =>
  error instanceof LobbyError && codes.includes(error.code);

export function explain(error: unknown): string {
  if (error instanceof LobbyError) return REFUSALS[error.code] ?? error.message;
  return error instanceof Error ? error.message : String(error);
}

export function Problem({ error }: { error: unknown }): VNode | null {
  if (!error) return null;
  return (
    <p class="problem" role="alert">
      {explain(error)}
    </p>
  );
}
