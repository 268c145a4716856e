// Taking a seat, keeping it through a reload, and giving it up.
import type { CreateRequest, JoinRequest, Room, Seat, StoredSeat } from 'roomkeep/client';
import { currentPath, navigate } from '../shell/router.js';
import { loadGame, lobby } from '../shell/server.js';
import { stored } from '../shell/storage.js';
import { liveMatch } from './live.js';

/** Enough to go back through an evening's matches. */
const SEATS_KEPT = 20;

export type KeptSeat = StoredSeat &
  Pick<Seat, 'code' | 'player' | 'memberId'> & {
    /** The party that they queued with. */
    partyCode?: string;
  };

/** Newest first. Kept by tab, so that a reload rejoins and a second tab is a second player. */
export const keptSeats = stored<KeptSeat[]>('sessionStorage', 'roomkeep.seats', []);
/** The room that this tab made last. Its key lets them in again as the creator, should they lose their seat. */
const created = stored('sessionStorage', 'roomkeep.created', { roomId: '', key: '' });
let unentered: Seat | undefined;

export const keptSeat = (roomId: string): KeptSeat | undefined =>
  keptSeats.value.find(({ room }) => room.id === roomId);

export function forgetSeat(roomId: string): void {
  keptSeats.value = keptSeats.value.filter(({ room }) => room.id !== roomId);
}

/** Gives up the seat that this tab is connected to, if any. */
export async function leaveMatch(): Promise<void> {
  const connection = liveMatch.value?.connection;
  liveMatch.value = undefined;
  // A seat in a room that has ended is kept, since it still opens the result and the next room.
  if (!connection || connection.status === 'closed') return;
  forgetSeat(connection.seat.room.id);
  await connection.leave();
}

/** Gets a seat and goes to its room. The game is loaded first, since a seat that is not entered soon expires. */
export async function takeSeat(of: { game: string; build: string }, reserve: () => Promise<Seat>): Promise<void> {
  await loadGame(of);
  goToSeat((unentered = await reserve()));
}

export function goToSeat({ room, token, code, player, memberId }: Seat, partyCode?: string): void {
  void leaveMatch();
  forgetSeat(room.id);
  keptSeats.value = [{ room: { id: room.id }, token, code, player, memberId, partyCode }, ...keptSeats.value].slice(
    0,
    SEATS_KEPT,
  );
  // From a page that led to the seat, Back should lead to the lobby and not to that page again.
  const path = `/rooms/${room.id}`;
  navigate(path, { replace: currentPath() === path || /^\/(join|queue|world)\//.test(currentPath()) });
}

export async function quickJoin(
  { game, build }: { game: string; build: string },
  request: { name: string; key?: string; signal: AbortSignal },
): Promise<void> {
  // The old seat is given up first, or the player could be seated beside themself.
  await leaveMatch();
  await takeSeat({ game, build }, () => lobby.quickReserve({ game, ...request }));
}

const creatorKeyOf = ({ id }: Room) => (created.value.roomId === id ? created.value.key : undefined);
export const asksPassword = (room: Room): boolean => room.hasPassword && !creatorKeyOf(room);

export function joinRoom(room: Room, request: JoinRequest, signal: AbortSignal): Promise<void> {
  return takeSeat(room, () => lobby.reserve(room.id, { ...request, creatorKey: creatorKeyOf(room), signal }));
}

export async function createRoom(settings: CreateRequest, name: string, signal: AbortSignal): Promise<void> {
  const { room, creatorKey } = await lobby.create({ ...settings, signal });
  created.value = { roomId: room.id, key: creatorKey };
  await joinRoom(room, { name }, signal);
}

/** The seat that was just taken, whose ticket opens one connection. */
export function claimFreshSeat(roomId: string): Seat | undefined {
  const seat = unentered?.room.id === roomId ? unentered : undefined;
  unentered = undefined;
  return seat;
}
