import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { GameInfo, PartyCode, QueueStatus } from 'roomkeep/client';
import { NameField, playerName } from '../lobby/name.js';
import { InviteLink } from '../match/Invite.js';
import { followMatch } from '../match/live.js';
import { goToSeat, leaveMatch } from '../match/seats.js';
import { count, formatClock, toWords } from '../shell/format.js';
import { GameMark, useGame } from '../shell/games.js';
import { useAutofocus, useSampled } from '../shell/hooks.js';
import { BackToLobby, Message, Page } from '../shell/Page.js';
import { explain, isRefusal, Problem } from '../shell/refusals.js';
import { navigate, useHistoryState } from '../shell/router.js';
import { loadGame, lobby } from '../shell/server.js';
import { chime } from '../shell/sound.js';
import { Form } from '../ui/Form.js';
import { parseParty } from './party.js';
import { queuePath } from './paths.js';

const CLOCK_REFRESH_MS = 250;

interface Wanted {
  readonly game: GameInfo;
  readonly queue: GameInfo['queues'][number];
  readonly party?: PartyCode;
}

export function QueuePage({ gameId, queueName }: { gameId: string; queueName: string }): VNode {
  const game = useGame(gameId);
  const queue = game?.queues.find(({ name }) => name === queueName);
  const party = parseParty(location.hash);
  // Kept with the page's history, so that a reload keeps the place in the queue.
  const [search, setSearch] = useHistoryState<{ entry?: string } | undefined>('search', undefined);
  const [problem, setProblem] = useState<string>();
  if (!game || !queue) return <Message title="No such queue">This server may no longer have that game.</Message>;
  if (location.hash && !party) return <Message title="No such party">Part of the link may be missing.</Message>;

  function onFailure(error: unknown) {
    setProblem(isRefusal(error, 'seat_expired') ? 'You are no longer in the queue.' : explain(error));
    setSearch(undefined);
  }
  return (
    <Page title={`${toWords(queue.name)} ${game.title}`}>
      <section class="paper card">
        <p class="kicker">
          <GameMark id={game.id} /> {game.title} · {toWords(queue.name)} · {count(queue.players, 'player')}
        </p>
        {search ? (
          <Search
            wanted={{ game, queue, party }}
            entry={search.entry}
            onEntry={(entry) => setSearch({ entry })}
            onFailure={onFailure}
          />
        ) : (
          <Form onSubmit={() => setSearch({})}>
            <h1>{party ? `A party of ${party.size}` : 'Play someone at your level'}</h1>
            <NameField />
            <Problem error={problem} />
            <div class="actions">
              <button class="primary">{party ? 'Join the party' : 'Find a match'}</button>
              <BackToLobby />
            </div>
          </Form>
        )}
      </section>
    </Page>
  );
}

/** Waits in the queue, and goes to the match once it has started. */
async function findMatch(
  { game: { id, build }, queue, party }: Wanted,
  how: { entry?: string; signal: AbortSignal; onStatus(status: QueueStatus): void },
): Promise<void> {
  await leaveMatch();
  const module = await loadGame({ game: id, build });
  const connection = await lobby.queue(id, queue.name, { ...how, name: playerName(), party, game: module.game, build });
  goToSeat(connection.seat, party?.code);
  followMatch(connection, module);
  chime('start');
}

interface SearchProps {
  wanted: Wanted;
  entry?: string;
  onEntry(entry: string): void;
  onFailure(error: unknown): void;
}

/** In the queue for as long as it is rendered. */
function Search({ wanted, entry, onEntry, onFailure }: SearchProps): VNode {
  const { game, queue, party } = wanted;
  const [progress, setProgress] = useState({ sinceMs: Date.now(), present: 1 });
  const waited = useSampled(() => formatClock((Date.now() - progress.sinceMs) / 1000), CLOCK_REFRESH_MS);
  useLayoutEffect(() => {
    const search = new AbortController();
    function onStatus(status: QueueStatus) {
      setProgress({ sinceMs: Date.now() - status.waitedMs, present: status.party?.present ?? 1 });
      onEntry(status.entry);
    }
    const { signal } = search;
    findMatch(wanted, { entry, signal, onStatus }).catch((error: unknown) => signal.aborted || onFailure(error));
    return () => search.abort();
  }, []);

  const isGathering = party && progress.present < party.size;
  return (
    <div class="form" ref={useAutofocus<HTMLDivElement>('h1')}>
      <h1 tabIndex={-1}>{isGathering ? 'Waiting for your party' : 'Looking for a match'}</h1>
      <p class="waited" role="timer" aria-label="Time waited">
        {waited}
      </p>
      {isGathering ? (
        <div class="field">
          <span role="status">
            {progress.present} of {party.size} are here. Send the link, or read out the code.
          </span>
          <code class="code">{party.code}</code>
          <InviteLink path={queuePath(game.id, queue.name, party.code)} />
        </div>
      ) : (
        <p class="soft" role="status">
          {party && 'Your party is complete. '}
          The search widens as you wait.{queue.rated && ' Leaving a rated match counts as a loss.'}
        </p>
      )}
      <div class="actions">
        <button onClick={() => navigate('/', { replace: true })}>Cancel</button>
      </div>
    </div>
  );
}
