import type { Seat, StoredSeat } from 'roomkeep/client';
import { navigate } from './router.js';
import { loadGame } from './server.js';
import { Stored } from './storage.js';

/** Enough to go back through an evening's matches. */
const SEATS_KEPT = 20;

export interface KeptSeat extends StoredSeat {
  readonly code: string;
}

/** Kept by tab, so that a reload rejoins and a second tab is a second player. */
const kept = new Stored<KeptSeat[]>('sessionStorage', 'roomkeep.seats', []);
let unentered: Seat | undefined;

export const keptSeat = (roomId: string): KeptSeat | undefined => kept.value.find(({ room }) => room.id === roomId);

export function forgetSeat(roomId: string): void {
  kept.value = kept.value.filter(({ room }) => room.id !== roomId);
}

/** Gets a seat and goes to its room. The game is loaded first, since a seat that is not entered soon expires. */
export async function takeSeat(of: { game: string; build: string }, reserve: () => Promise<Seat>): Promise<void> {
  await loadGame(of);
  const { room, token, code } = (unentered = await reserve());
  forgetSeat(room.id);
  kept.value = [{ room: { id: room.id }, token, code }, ...kept.value].slice(0, SEATS_KEPT);
  // From a room's door, Back should lead to the lobby and not to the door again.
  const path = `/rooms/${room.id}`;
  navigate(path, { replace: location.pathname === path || location.pathname.startsWith('/join/') });
}

/** The seat that was just taken, whose ticket opens one connection. */
export function claimFreshSeat(roomId: string): Seat | undefined {
  const seat = unentered?.room.id === roomId ? unentered : undefined;
  unentered = undefined;
  return seat;
}
