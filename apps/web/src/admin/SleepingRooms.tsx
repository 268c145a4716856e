import type { VNode } from 'preact';
import { useReducer } from 'preact/hooks';
import type { Admin, AdminRoom } from 'roomkeep/client';
import { formatAge } from '../shell/format.js';
import { useLoaded } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import type { Confirmation } from '../ui/Confirm.js';
import { Pager, usePaging } from '../ui/Pager.js';
import { Table } from './tables.js';

const PAGE_SIZE = 50;

/** Read a page at a time and on request, since there may be very many, and they do not change. */
export function SleepingRooms({ admin, ask }: { admin: Admin; ask(request: Confirmation): void }): VNode {
  const paging = usePaging('asleep');
  const [reads, readAgain] = useReducer<number, void>((count) => count + 1, 0);
  const { cursor } = paging;
  const { value: page, error } = useLoaded(
    () => admin.rooms({ asleep: true, cursor, limit: PAGE_SIZE }),
    [cursor, reads],
  );
  const close = ({ id, name, key }: AdminRoom) =>
    ask({
      verb: 'Close',
      subject: key ?? name,
      consequence: key
        ? 'The world ends for good, and the next join with its key makes a new one. To keep a copy, run roomkeep export first.'
        : 'Its link stops working.',
      act: () => admin.close(id).then(readAgain),
    });

  return (
    <section class="paper listing" aria-busy={!page && !error}>
      <header>
        <h2>Sleeping</h2>
        <button class="small" onClick={() => readAgain()}>
          Refresh
        </button>
      </header>
      <Problem error={error} />
      <Table
        key={[cursor, reads].join()}
        label="Sleeping"
        columns={['World or room', 'Game', 'Id', 'Made', '']}
        items={page?.rooms ?? []}
      >
        {(room) => (
          <>
            <th scope="row">
              <bdi>{room.key ?? room.name}</bdi> {room.state === 'waiting' && <span class="badge">Not started</span>}
            </th>
            <td>{room.game}</td>
            <td>{room.id}</td>
            <td>{formatAge(room.createdAt)}</td>
            <td>
              <button class="small danger" aria-label={`Close ${room.key ?? room.name}`} onClick={() => close(room)}>
                Close
              </button>
            </td>
          </>
        )}
      </Table>
      {page?.rooms.length === 0 && <p class="soft">Nothing is asleep. A world sleeps while it is empty.</p>}
      <Pager paging={paging} next={page?.next} />
    </section>
  );
}
