import type { VNode } from 'preact';
import type { EndReason, Room } from 'roomkeep/client';
import { enterQueue, leaderboardPath, queuePath } from '../queue/paths.js';
import { formatChange, formatNumber, toWords } from '../shell/format.js';
import { GameMark, useAbout, useGame } from '../shell/games.js';
import { useAction, useAutofocus, useLoaded } from '../shell/hooks.js';
import { BackToLobby } from '../shell/Page.js';
import { Problem } from '../shell/refusals.js';
import { Link } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { Facts } from '../ui/Facts.js';
import { Scores } from './Scores.js';
import { keptSeat, takeSeat, type KeptSeat } from './seats.js';
import { factsOf, finalStandings, formatCell, headline } from './standings.js';

export const CUT_SHORT: Record<Exclude<EndReason, 'finished'>, { title: string; why: string }> = {
  empty: { title: 'Everyone left', why: 'The room closed because nobody was in it.' },
  closed: { title: 'The room was closed', why: 'The server’s operator closed it, or the server was shut down.' },
  crashed: {
    title: 'The game crashed',
    why: 'A fault in the game or its server ended the match. It was nothing you did.',
  },
  hung: { title: 'The game froze', why: 'The game’s rules stopped answering, so the server ended the match.' },
  lost: { title: 'The match was lost', why: 'Its server went away, and the match could not be restored.' },
};

/** Whether this tab may have the room's replay. */
export const hasReplay = ({ id, replay }: Room): boolean =>
  replay === 'public' || (replay === 'players' && !!keptSeat(id)?.player);

interface Props {
  room: Room;
  code?: string;
  /** With a seat, one can play again. */
  seat?: KeptSeat;
  /** Its buttons take no clicks yet. */
  guarded?: boolean;
}

export function Result({ room, code, seat, guarded }: Props): VNode {
  const { result, endReason = 'finished' } = room;
  const schema = useLoaded(() => lobby.game(room.game, room.build), [room.build]).value?.schema;
  const standings = finalStandings(room, useGame(room.game)?.teams?.names);
  const facts = schema && result ? factsOf(schema) : [];
  const again = useAction();
  const cutShort = endReason === 'finished' ? undefined : CUT_SHORT[endReason];

  function playAgain(seat: KeptSeat) {
    if (room.queue) return enterQueue(queuePath(room.game, room.queue.name, seat.partyCode));
    again.run((signal) => takeSeat(room, () => lobby.playAgain(seat, { signal })));
  }

  return (
    // The heading takes the focus, so that a player still hammering Space does not skip the result.
    <section class="paper card result" aria-label="Result" ref={useAutofocus('h1')}>
      <p class="kicker">
        <GameMark id={room.game} /> {useAbout(room.game).title} ·{' '}
        <bdi>{room.queue ? toWords(room.queue.name) : room.name}</bdi>
      </p>
      <h1 tabIndex={-1}>{cutShort?.title ?? headline(standings, seat?.player)}</h1>
      {cutShort && <p>{cutShort.why}</p>}
      {result && <RatingChange room={room} seat={seat} guarded={guarded} />}
      {facts.length > 0 && (
        <Facts
          of={Object.fromEntries(facts.map((fact) => [fact.label, formatCell(fact, standings.match, standings)]))}
        />
      )}
      {schema && standings.players.length > 0 && <Scores schema={schema} standings={standings} me={seat?.player} />}
      <Problem error={again.error} />
      <div class="actions" inert={guarded}>
        {seat && (
          <button class="primary" onClick={() => playAgain(seat)}>
            {again.busy ? 'Opening the room…' : 'Play again'}
          </button>
        )}
        {hasReplay(room) && (
          <Link href={`/replays/${room.id}${room.private && code ? `#${code}` : ''}`} class="button">
            Watch the replay
          </Link>
        )}
        <BackToLobby />
      </div>
      {seat && !room.queue && <small>Everyone who plays again goes to the same new room.</small>}
    </section>
  );
}

function RatingChange({ room, seat, guarded }: Props): VNode | null {
  const { queue, ratings } = room;
  if (!queue) return null;
  if (!queue.rated) return <p class="soft">This match was not rated.</p>;
  const mine = ratings?.find(({ player }) => player === seat?.player);
  if (!mine) return null;
  return (
    <p class="rating">
      Your rating <strong>{formatNumber(mine.after)}</strong>{' '}
      <span class={mine.after > mine.before ? 'badge good' : 'badge'}>{formatChange(mine.after - mine.before)}</span>{' '}
      <Link href={leaderboardPath(room.game, queue.name)} inert={guarded}>
        Leaderboard
      </Link>
    </p>
  );
}
