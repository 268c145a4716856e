// What players bring from the studio's back end. A player is loaded only once the studio has every report about them:
// otherwise a quick return would bring the items that they had before, and double whatever they had given away.
import { memberWith, stillSaving, type Joiner } from '#core/seats';
import { checkValues, type Layout, type MessageValues } from '#core/sim';
import { sleep, type RoomRecord } from '#server/cluster';
import { OWED_REPORTS_POLL_MS, OWED_REPORTS_WAIT_MS } from './limits.js';
import type { LobbyManager } from './manager.js';
import { isRefusal } from './refusals.js';
import { ListName } from './room-lists.js';
import { toBackEndRoom } from './views.js';

/** Throws a `ValueError` that names the field. */
export function checkArrival({ arrival }: Layout, given: unknown): MessageValues | undefined {
  return given === undefined ? undefined : checkValues(arrival, given);
}

/** The joiner with their arrival, where there is a hook for it. One who has a seat in the room keeps what they have there. */
export async function withArrival(lobby: LobbyManager, record: RoomRecord, joiner: Joiner): Promise<Joiner> {
  const { catalog, hookRunner, hooks, locator } = lobby;
  const { layout } = catalog.get(record.settings.game);
  const { identity } = joiner;
  if (!hooks.loadPlayer || layout.arrival.fields.length === 0 || memberWith(record, joiner.tokenHash)) return joiner;
  if (identity !== undefined) {
    const isSeatedIn = ({ members }: RoomRecord) => members.some((member) => member.identity === identity);
    if (isSeatedIn(record) && isSeatedIn(await locator.current(record.id, 'operator')))
      return { ...joiner, onlyOwnSeat: true };
    await awaitReports(lobby, identity);
  }
  const arrival = await hookRunner.loadPlayer({ identity, room: toBackEndRoom(record) });
  try {
    return { ...joiner, arrival: checkArrival(layout, arrival ?? undefined) };
  } catch (error) {
    // A `ValueError` would be shown to the player, as their own mistake.
    throw new TypeError(`loadPlayer's answer does not fit the schema: ${(error as Error).message}`, { cause: error });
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
