import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Room, RoomFilter, RoomPage } from 'roomkeep/client';
import { useDocumentEvent } from '../shell/hooks.js';
import { useSteadyRows } from '../shell/pointer.js';
import { explain } from '../shell/refusals.js';
import { useHistoryState } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { Icon } from '../ui/Icon.js';
import { Pager, usePaging } from '../ui/Pager.js';
import { GameFilter } from './GameFilter.js';
import { RoomRow } from './RoomRow.js';

const PAGE_SIZE = 12;
const TYPING_PAUSE_MS = 200;
const MAX_SEARCH_LENGTH = 48;

interface LivePage {
  readonly page?: RoomPage;
  /** Names the query that `page` answers. */
  readonly query?: string;
  readonly error?: unknown;
}

/** A browser allows few connections to one server, so a hidden tab closes its stream. */
function useLivePage(filter: RoomFilter, cursor: string | undefined): LivePage {
  const [live, setLive] = useState<LivePage>({});
  const [hidden, setHidden] = useState(document.hidden);
  useDocumentEvent('visibilitychange', () => setHidden(document.hidden));
  useEffect(() => {
    if (hidden) return;
    let stop: (() => void) | undefined;
    const watch = () => {
      stop = lobby.watch(
        { ...filter, cursor, limit: PAGE_SIZE },
        (page) => setLive({ page, query: JSON.stringify([filter, cursor]) }),
        (error) => setLive((last) => ({ ...last, error })),
      );
    };
    const timer = setTimeout(watch, filter.search ? TYPING_PAUSE_MS : 0);
    return () => {
      clearTimeout(timer);
      stop?.();
    };
  }, [filter, cursor, hidden]);
  return live;
}

export function RoomList(): VNode {
  const [filter, setFilter] = useHistoryState<RoomFilter>('filter', {});
  const paging = usePaging(filter);
  const { page, query, error } = useLivePage(filter, paging.cursor);
  const change = (part: RoomFilter) => setFilter({ ...filter, ...part });
  const narrowed = Object.values(filter).some(Boolean) || paging.cursor;

  return (
    <section class="paper listing" aria-label="Rooms">
      <header>
        <h2>Open rooms</h2>
        <span class={error || !page ? 'pulse off' : 'pulse'}>
          {error ? 'Reconnecting' : page ? 'Live' : 'Connecting'}
        </span>
        <label class="search">
          <Icon name="search" />
          <input
            type="search"
            aria-label="Search rooms and players"
            placeholder="Room or player"
            maxLength={MAX_SEARCH_LENGTH}
            value={filter.search ?? ''}
            onInput={({ currentTarget }) => change({ search: currentTarget.value })}
          />
        </label>
      </header>
      <div class="filters">
        <GameFilter game={filter.game} onChange={(game) => change({ game })} />
        <div class="chips">
          <button aria-pressed={!!filter.open} onClick={() => change({ open: filter.open ? undefined : true })}>
            Free seats
          </button>
          <button aria-pressed={!!filter.state} onClick={() => change({ state: filter.state ? undefined : 'waiting' })}>
            Not started
          </button>
        </div>
      </div>
      <RoomRows key={query} rooms={page?.rooms ?? []} />
      {error !== undefined && (
        <p class="problem" role="status">
          {explain(error)} The list will catch up by itself.
        </p>
      )}
      {page?.rooms.length === 0 && (
        <div class="empty">
          <Icon name={narrowed ? 'search' : 'key'} />
          <h3>{narrowed ? 'No room matches' : 'No rooms yet'}</h3>
          <p>
            {narrowed
              ? 'One will show up here the moment it opens. Private rooms are never listed.'
              : 'Be the first: Quick join starts a match now, and New room gives you a link for friends.'}
          </p>
          {narrowed && <button onClick={() => setFilter({})}>Show all rooms</button>}
        </div>
      )}
      <Pager paging={paging} next={page?.next} />
    </section>
  );
}

function RoomRows({ rooms }: { rooms: readonly Room[] }): VNode {
  const [list, rows] = useSteadyRows<HTMLUListElement, Room>(rooms);
  return (
    <ul class="rows" ref={list}>
      {rows.map(({ item, gone }) => (
        <RoomRow key={item.id} room={item} gone={gone} />
      ))}
    </ul>
  );
}
