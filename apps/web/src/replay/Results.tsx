import type { VNode } from 'preact';
import type { Room } from 'roomkeep/client';
import { GameFilter } from '../lobby/GameFilter.js';
import { HeldSeat } from '../match/Leave.js';
import { CUT_SHORT, hasReplay } from '../match/Result.js';
import { finalStandings, headline } from '../match/standings.js';
import { formatAge } from '../shell/format.js';
import { GameMark, useAbout, useGame } from '../shell/games.js';
import { useLoaded } from '../shell/hooks.js';
import { Page } from '../shell/Page.js';
import { Problem } from '../shell/refusals.js';
import { Link, useHistoryState } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { Icon } from '../ui/Icon.js';
import { Names } from '../ui/Names.js';
import { Pager, usePaging } from '../ui/Pager.js';

const PAGE_SIZE = 15;

export function Results(): VNode {
  const [game, setGame] = useHistoryState<string | undefined>('game', undefined);
  const paging = usePaging(game);
  const { value: page, error } = useLoaded(
    () => lobby.results({ game, cursor: paging.cursor, limit: PAGE_SIZE }),
    [game, paging.cursor],
  );
  return (
    <Page title="Results">
      <HeldSeat />
      <div class="welcome">
        <h1>
          Every match, <em>kept.</em>
        </h1>
      </div>
      <section class="paper listing" aria-label="Results" aria-busy={!page && !error}>
        <header>
          <h2>Recent results</h2>
          <GameFilter game={game} onChange={setGame} />
        </header>
        <Problem error={error} />
        <ul class="rows">
          {page?.rooms.map((room) => (
            <ResultRow key={room.id} room={room} />
          ))}
        </ul>
        {page?.rooms.length === 0 && (
          <div class="empty">
            <Icon name="scores" />
            <h3>No results yet</h3>
            <p>When a public match ends, its scores and its replay appear here.</p>
          </div>
        )}
        <Pager paging={paging} next={page?.next} />
      </section>
    </Page>
  );
}

function ResultRow({ room }: { room: Room }): VNode {
  const { title, tint } = useAbout(room.game);
  const standings = finalStandings(room, useGame(room.game)?.teams?.names);
  const { endReason = 'finished', endedAt = room.createdAt } = room;
  return (
    <li class="row" data-tint={tint}>
      <GameMark id={room.game} />
      <div class="row-text">
        <h3>
          <bdi>{room.name}</bdi>
        </h3>
        <small>
          <b>{title}</b> · {formatAge(endedAt)}
          {standings.players.length > 0 && [' · ', <Names of={standings.players} />]}
        </small>
      </div>
      <div class="row-facts">
        <span class={endReason === 'finished' ? 'badge lit' : 'badge'}>
          {endReason === 'finished' ? headline(standings) : CUT_SHORT[endReason].title}
        </span>
      </div>
      <div class="actions">
        <Link href={`/rooms/${room.id}`} class="button small" aria-label={`Scores of ${room.name}`}>
          Scores
        </Link>
        {hasReplay(room) && (
          <Link href={`/replays/${room.id}`} class="button primary small" aria-label={`Replay ${room.name}`}>
            Replay
          </Link>
        )}
      </div>
    </li>
  );
}
