import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Admin, AdminHost, AdminRoom } from 'roomkeep/client';
import { count, formatMs, formatRate } from '../shell/format.js';
import { useSteadyRows } from '../shell/pointer.js';
import { Icon } from '../ui/Icon.js';
import type { Confirmation } from '../ui/Confirm.js';
import { meanTickMs, type RoomRates } from './readings.js';

const MAX_ROWS = 100;

interface TableProps<T> {
  label: string;
  columns: string[];
  items: readonly T[];
  /** The cells of an item's row. */
  children(item: T): ComponentChildren;
}

export function Table<T extends { id: string | number }>(props: TableProps<T>): VNode {
  const [body, rows] = useSteadyRows<HTMLTableSectionElement, T>(props.items);
  return (
    <div class="data-table">
      <table aria-label={props.label}>
        <thead>
          <tr>
            {props.columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody ref={body}>
          {rows.map(({ item, gone }) => (
            <tr key={item.id} data-gone={gone || undefined}>
              {props.children(item)}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function HostTable({
  admin,
  hosts,
  ask,
}: {
  admin: Admin;
  hosts: readonly AdminHost[];
  ask(request: Confirmation): void;
}): VNode {
  const drain = ({ id, drainObstacle }: AdminHost) =>
    ask({
      verb: 'Drain',
      subject: id,
      consequence:
        hosts.filter(({ draining }) => !draining).length === 1
          ? 'This is the only host that takes rooms. Nobody can start a match until another one is running.'
          : drainObstacle
            ? `${drainObstacle} It takes no new rooms, and keeps running the matches that cannot move.`
            : 'It takes no new rooms, and hands its matches to the other hosts.',
      act: () => admin.drain(id),
    });
  return (
    <section class="paper listing">
      <h2>Hosts</h2>
      <Table label="Hosts" columns={['Host', 'Address', 'Rooms', 'Headroom', '']} items={hosts}>
        {(host, { id, address, rooms, maxRooms, headroom, draining, drainObstacle } = host) => (
          <>
            <th scope="row">{id}</th>
            <td>{address}</td>
            <td>
              {rooms} of {maxRooms}
            </td>
            <td>
              <meter value={headroom} low={0.2} optimum={1} /> {Math.round(headroom * 100)}%
            </td>
            <td>
              {draining ? (
                <span class="badge lit">
                  {rooms === 0 ? 'Drained' : drainObstacle ? 'Waiting to drain' : 'Draining'}
                </span>
              ) : (
                <button class="small danger" aria-label={`Drain ${id}`} onClick={() => drain(host)}>
                  Drain
                </button>
              )}
            </td>
          </>
        )}
      </Table>
      {hosts
        .filter(({ draining, drainObstacle }) => draining && drainObstacle)
        .map(({ id, drainObstacle }) => (
          <p class="soft" key={id}>
            {id} keeps its matches for now. {drainObstacle}
          </p>
        ))}
      {hosts.length === 0 && <p class="soft">No host is running, so no room can be opened.</p>}
    </section>
  );
}

interface RoomTableProps {
  rooms: readonly AdminRoom[];
  rates: ReadonlyMap<string, RoomRates> | undefined;
  onChoose(id: string): void;
}

export function RoomTable({ rooms, rates, onChoose }: RoomTableProps): VNode {
  const [search, setSearch] = useState('');
  const matching = rooms.filter(({ id, name, key = '', game, host, members }) =>
    [id, name, key, game, host, ...members.map((member) => member.name)].some((text) =>
      text.toLowerCase().includes(search.trim().toLowerCase()),
    ),
  );
  return (
    <section class="paper listing">
      <header>
        <h2>Rooms</h2>
        <label class="search">
          <Icon name="search" />
          <input
            type="search"
            aria-label="Search rooms"
            placeholder="Room, game, host or player"
            onInput={({ currentTarget }) => setSearch(currentTarget.value)}
          />
        </label>
      </header>
      <Table
        label="Rooms"
        columns={['Room', 'Game', 'State', 'Players', 'Host', 'Tick time', 'Sent', '']}
        key={search}
        items={matching.slice(0, MAX_ROWS)}
      >
        {(room) => {
          const rate = rates?.get(room.id);
          return (
            <>
              <th scope="row">
                <bdi>{room.key ?? room.name}</bdi> {room.private && <span class="badge">Private</span>}
              </th>
              <td>{room.game}</td>
              <td>{room.stats ? room.state : 'not answering'}</td>
              <td>
                {room.players} of {room.maxPlayers}
              </td>
              <td>{room.host}</td>
              <td>{rate?.ticksPerSecond ? formatMs(meanTickMs(rate)) : '–'}</td>
              <td>{rate ? formatRate(rate.sentPerSecond) : '–'}</td>
              <td>
                <button class="small" aria-label={`Manage ${room.name}`} onClick={() => onChoose(room.id)}>
                  Manage
                </button>
              </td>
            </>
          );
        }}
      </Table>
      {matching.length === 0 && <p class="soft">{rooms.length ? 'No room matches.' : 'No room is open.'}</p>}
      {matching.length > MAX_ROWS && (
        <p class="soft">Search to reach the other {count(matching.length - MAX_ROWS, 'room')}.</p>
      )}
    </section>
  );
}
