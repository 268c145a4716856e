// What players bring from the studio's back end. A player is loaded only once the studio has every report about them:
// otherwise a quick return would bring the items that they had before, and double whatever they had given away.
// For the same reason a player has one seat in a game that reports, and a newer join takes them out of the older room.
import { ApiError } from '#core/api';
import { memberWith, peopleIn, seatParty, stillSaving, type Draft, type Joiner } from '#core/seats';
import { checkValues, type Layout, type MessageValues } from '#core/sim';
import { newSecret, sleep, type RoomRecord } from '#server/cluster';
import { OWED_REPORTS_POLL_MS, OWED_REPORTS_WAIT_MS, VISIT_LIFE_MS } from './limits.js';
import type { LobbyManager } from './manager.js';
import { ignoring, isRefusal } from './refusals.js';
import { ListName } from './room-lists.js';
import { toBackEndRoom } from './views.js';

const visitKey = ({ settings }: RoomRecord, identity: string): string => `visit:${settings.game}:${identity}`;
const ownershipOf = ({ id, epoch }: RoomRecord): string => `${id} ${epoch}`;

/** Throws a `ValueError` that names the field. */
export function checkArrival({ arrival }: Layout, given: unknown): MessageValues | undefined {
  return given === undefined ? undefined : checkValues(arrival, given);
}

/** The joiner with their arrival, where there is a hook for it. One who has a seat in the room keeps what they have there. */
export async function withArrival(
  lobby: LobbyManager,
  record: RoomRecord,
  joiner: Joiner,
  reserved?: boolean,
): Promise<Joiner> {
  const { catalog, hookRunner, hooks, locator } = lobby;
  const { layout } = catalog.get(record.settings.game);
  const { identity } = joiner;
  if (!hooks.loadPlayer || layout.arrival.fields.length === 0 || memberWith(record, joiner.tokenHash)) return joiner;
  let loaded: Joiner['loaded'];
  if (identity !== undefined) {
    const isSeatedIn = ({ members }: RoomRecord) => members.some((member) => member.identity === identity);
    if (isSeatedIn(record) && isSeatedIn(await locator.current(record.id, 'operator')))
      return { ...joiner, onlyOwnSeat: true };
    if (record.reports)
      loaded = { visit: await beginVisit(lobby, record, identity), lastMemberId: record.lastMemberId };
    await leaveOtherRooms(lobby, record, { ...joiner, loaded }, reserved);
  }
  const arrival = await hookRunner.loadPlayer({ identity, room: toBackEndRoom(record) });
  try {
    return { ...joiner, loaded, arrival: checkArrival(layout, arrival ?? undefined) };
  } catch (error) {
    // A `ValueError` would be shown to the player, as their own mistake.
    throw new TypeError(`loadPlayer's answer does not fit the schema: ${(error as Error).message}`, { cause: error });
  }
}

/** Ask once they are seated. Of two joins that overlap, the later then finds that seat, or else the earlier fails here. */
export async function requireLatestVisit(
  { directory }: LobbyManager,
  record: RoomRecord,
  joiner: Joiner,
): Promise<void> {
  if (!joiner.loaded || (await directory.store.get(visitKey(record, joiner.identity!))) === joiner.loaded.visit) return;
  throw new ApiError('seat_expired', 'You have joined another room of this game since.');
}

/** A visit is a room's id and a random text. Joins of the same room share one. */
async function beginVisit(lobby: LobbyManager, record: RoomRecord, identity: string): Promise<string> {
  const { directory, index, randomBytes } = lobby;
  const key = visitKey(record, identity);
  const last = await directory.store.get(key);
  const lastRoomId = last?.split(' ')[0];
  const visit = last && lastRoomId === record.id ? last : `${record.id} ${newSecret(randomBytes)}`;
  if ((await directory.store.compareAndSet(key, last, visit, VISIT_LIFE_MS)) !== visit)
    return beginVisit(lobby, record, identity);
  // Another lobby may have seated them there a moment ago.
  const lastRoom = lastRoomId && visit !== last && (await directory.room(lastRoomId));
  if (lastRoom) index.note(lastRoom);
  return visit;
}

/** Resolves once the studio has every report about them. A failover meanwhile can undo a leave, which is then repeated. */
async function leaveOtherRooms(
  lobby: LobbyManager,
  record: RoomRecord,
  joiner: Joiner,
  reserved?: boolean,
): Promise<void> {
  const { index, locator } = lobby;
  const identity = joiner.identity!;
  const left = new Set<string>();
  const isToLeave = (other: RoomRecord): boolean =>
    other.id !== record.id && other.settings.game === record.settings.game && !left.has(ownershipOf(other));
  const roomsToLeave = () =>
    record.reports ? index.lists.oldestFirst(ListName.seated(identity)).filter(isToLeave) : [];
  for (let others = roomsToLeave(); ;) {
    for (const other of others) {
      // This throws if the new room would refuse them, and they then keep the seat that they have.
      seatParty(structuredClone(record) as Draft<RoomRecord>, { type: 'join', party: [joiner], reserved }, 0);
      const memberId = peopleIn(other).find((member) => member.identity === identity)!.id;
      left.add(ownershipOf(other));
      await locator
        .callOwnerOrRestore(other, (host) =>
          host.command({ roomId: other.id, command: { type: 'displace', memberId } }),
        )
        .catch(ignoring('room_ended', 'room_not_found'));
    }
    await awaitReports(lobby, identity);
    others = roomsToLeave();
    if (others.length === 0) return;
    // The seat may instead be that of a later join.
    await requireLatestVisit(lobby, record, joiner);
  }
}

async function awaitReports(lobby: LobbyManager, identity: string): Promise<void> {
  const { clock, index } = lobby;
  const deadlineMs = clock.nowMs() + OWED_REPORTS_WAIT_MS;
  for (;;) {
    const rooms = [...index.lists.oldestFirst(ListName.reportsOn(identity)), ...index.endedWithReportsOn(identity)];
    const owing = await Promise.all(rooms.map((room) => owes(lobby, room, identity)));
    if (!owing.includes(true)) return;
    if (clock.nowMs() >= deadlineMs) throw stillSaving();
    await sleep(clock, OWED_REPORTS_POLL_MS);
  }
}

async function owes(lobby: LobbyManager, record: RoomRecord, identity: string): Promise<boolean> {
  const { directory, index, locator } = lobby;
  const roomId = record.id;
  if (record.end) {
    const isAboutThem = record.end.reports?.some((report) => report.identity === identity);
    if (isAboutThem && (await directory.isUndelivered(roomId))) return true;
    index.forgetReportsOn(identity, roomId);
    return false;
  }
  try {
    // Waking it, or restoring it, is what gets its reports delivered.
    return await locator.callOwnerOrRestore(record, (host) => host.owesReports({ roomId, identity }));
  } catch (error) {
    if (isRefusal(error, 'room_ended')) return owes(lobby, await locator.ended(roomId, 'operator'), identity);
    if (isRefusal(error, 'room_not_found')) return false;
    if (isRefusal(error, 'unavailable', 'no_capacity')) return true;
    throw error;
  }
}
