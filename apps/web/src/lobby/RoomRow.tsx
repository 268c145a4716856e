import type { VNode } from 'preact';
import type { Room } from 'roomkeep/client';
import { count } from '../shell/format.js';
import { GameMark, useAbout } from '../shell/games.js';
import { useAction } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { Link, navigate } from '../shell/router.js';
import { asksPassword, joinRoom, keptSeat } from '../match/seats.js';
import { Icon } from '../ui/Icon.js';
import { Names } from '../ui/Names.js';
import { playerName } from './name.js';

/** The most windows that a row has space for; in a larger room each stands for several seats. */
const MAX_WINDOWS = 16;

/** A bot gives up its seat to a person. */
export const hasFreeSeat = ({ joinable, players, maxPlayers, members }: Room): boolean =>
  joinable && (players < maxPlayers || members.some(({ bot }) => bot));

export function RoomRow({ room, gone }: { room: Room; gone: boolean }): VNode {
  const { title, tint } = useAbout(room.game);
  const joining = useAction();
  const path = `/rooms/${room.id}`;
  const players = room.members.filter(({ player }) => player);
  const spectators = room.members.length - players.length;

  function join(spectator: boolean) {
    if (asksPassword(room)) return navigate(path);
    joining.run((signal) => joinRoom(room, { name: playerName(), spectator }, signal));
  }

  return (
    <li class="row" data-tint={tint} data-gone={gone || undefined} aria-busy={joining.busy}>
      <GameMark id={room.game} />
      <div class="row-text">
        <h3>
          <bdi>{room.name}</bdi>
          {room.hasPassword && <Icon name="lock" label="Needs a password" />}
        </h3>
        <small>
          <b>{title}</b> · {players.length ? <Names of={players} /> : 'Nobody here yet'}
          {spectators > 0 && ` · ${count(spectators, 'spectator')}`}
        </small>
      </div>
      <div class="row-facts">
        <span class={room.state === 'waiting' ? 'badge lit' : 'badge'}>
          {room.state === 'waiting' ? 'Waiting' : 'Playing'}
        </span>
        <Windows taken={room.players} seats={room.maxPlayers} />
      </div>
      <div class="actions">
        {keptSeat(room.id) ? (
          <Link href={path} class="button primary small">
            Rejoin
          </Link>
        ) : (
          <>
            {room.spectators && (
              <button class="small" aria-label={`Watch ${room.name}`} onClick={() => join(true)}>
                Watch
              </button>
            )}
            {hasFreeSeat(room) ? (
              <button class="primary small" aria-label={`Join ${room.name}`} onClick={() => join(false)}>
                Join
              </button>
            ) : (
              <small>{room.joinable ? 'Full' : 'Under way'}</small>
            )}
          </>
        )}
      </div>
      <Problem error={joining.error} />
    </li>
  );
}

/** Seats as the windows of a house, lit where someone is in. */
function Windows({ taken, seats }: { taken: number; seats: number }): VNode {
  const windows = Math.min(seats, MAX_WINDOWS);
  return (
    <span class="seats" role="img" aria-label={`${taken} of ${seats} seats taken`}>
      <span class={windows > MAX_WINDOWS / 4 ? 'windows two-floors' : 'windows'}>
        {Array.from({ length: windows }, (_, index) => (
          <i key={index} class={index < (taken * windows) / seats ? 'lit' : undefined} />
        ))}
      </span>
      {taken}/{seats}
    </span>
  );
}
