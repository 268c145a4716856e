import type { VNode } from 'preact';
import { formatNumber, toWords } from '../shell/format.js';
import { useAbout, useGames } from '../shell/games.js';
import { useLoaded } from '../shell/hooks.js';
import { Page } from '../shell/Page.js';
import { Problem } from '../shell/refusals.js';
import { navigate } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { Icon } from '../ui/Icon.js';
import { Pager, usePaging } from '../ui/Pager.js';
import { enterQueue, leaderboardPath, queuePath } from './paths.js';

const PAGE_SIZE = 25;

export function LeaderboardPage({ game, queue }: { game: string; queue: string }): VNode {
  const paging = usePaging(queue);
  const { cursor, trail } = paging;
  const { value: page, error } = useLoaded(() => lobby.ratings(game, queue, { cursor, limit: PAGE_SIZE }), [cursor]);
  const boards = useGames().flatMap(({ id, title, queues }) =>
    queues
      .filter(({ rated }) => rated)
      .map(({ name }) => ({ path: leaderboardPath(id, name), label: `${title} · ${toWords(name)}` })),
  );

  return (
    <Page title="Leaderboard">
      <div class="welcome">
        <h1>
          {useAbout(game).title} <em>leaderboard</em>
        </h1>
        <button class="primary" onClick={() => enterQueue(queuePath(game, queue))}>
          Find a match
        </button>
      </div>
      <section class="paper listing" aria-busy={!page && !error}>
        <div class="chips" role="group" aria-label="Queue">
          {boards.map(({ path, label }) => (
            <button
              key={path}
              aria-pressed={path === leaderboardPath(game, queue)}
              onClick={() => navigate(path, { replace: true })}
            >
              {label}
            </button>
          ))}
        </div>
        <Problem error={error} />
        {!!page?.players.length && (
          <div class="scores">
            <table aria-label="Leaderboard">
              <thead>
                <tr>
                  <th colSpan={2}>Player</th>
                  <th>Rating</th>
                  <th>Matches</th>
                </tr>
              </thead>
              <tbody>
                {page.players.map(({ name, rating, matches }, index) => (
                  <tr key={index}>
                    <td>{trail.length * PAGE_SIZE + index + 1}</td>
                    <th scope="row">
                      <bdi>{name}</bdi>
                    </th>
                    <td>{formatNumber(rating)}</td>
                    <td>{formatNumber(matches)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
        {page?.players.length === 0 && (
          <div class="empty">
            <Icon name="scores" />
            <h3>Nobody is rated yet</h3>
            <p>A player is listed from their first match against people.</p>
          </div>
        )}
        <Pager paging={paging} next={page?.next} labels={['Higher', 'Lower']} />
      </section>
    </Page>
  );
}
