import type { CreateRequest, JoinRequest, Room, Seat, StoredSeat } from 'roomkeep/client';
import { currentPath, navigate } from './router.js';
import { loadGame, lobby } from './server.js';
import { Stored } from './storage.js';

/** Enough to go back through an evening's matches. */
const SEATS_KEPT = 20;

export interface KeptSeat extends StoredSeat {
  readonly code: string;
}

/** Kept by tab, so that a reload rejoins and a second tab is a second player. */
const kept = new Stored<KeptSeat[]>('sessionStorage', 'roomkeep.seats', []);
/** The room that this tab made last. Its key makes them the creator again, should they lose their seat. */
const created = new Stored('sessionStorage', 'roomkeep.created', { roomId: '', key: '' });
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
  // From a room's join page, Back should lead to the lobby and not to that page again.
  const path = `/rooms/${room.id}`;
  navigate(path, { replace: currentPath() === path || currentPath().startsWith('/join/') });
}

const creatorKeyOf = ({ id }: Room) => (created.value.roomId === id ? created.value.key : undefined);
export const asksPassword = (room: Room): boolean => room.hasPassword && !creatorKeyOf(room);

export function joinRoom(room: Room, request: JoinRequest): Promise<void> {
  return takeSeat(room, () => lobby.reserve(room.id, { ...request, creatorKey: creatorKeyOf(room) }));
}

export async function createRoom(settings: CreateRequest, name: string): Promise<void> {
  const { room, creatorKey } = await lobby.create(settings);
  created.value = { roomId: room.id, key: creatorKey };
  await joinRoom(room, { name });
}

/** The seat that was just taken, whose ticket opens one connection. */
export function claimFreshSeat(roomId: string): Seat | undefined {
  const seat = unentered?.room.id === roomId ? unentered : undefined;
  unentered = undefined;
  return seat;
}
