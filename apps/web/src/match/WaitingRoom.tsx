import type { VNode } from 'preact';
import type { Connection, RosterEntry } from 'roomkeep/client';
import { count } from '../shell/format.js';
import { useAbout } from '../shell/games.js';
import { useAction, useAutofocus } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { lobby } from '../shell/server.js';
import { Emblem } from '../ui/Emblem.js';
import { Icon } from '../ui/Icon.js';
import { Chat } from './Chat.js';
import { HowToPlay } from './HowToPlay.js';
import { groupCode, InviteLink } from './Invite.js';
import { LeaveLink } from './Leave.js';
import { MuteButton } from './MuteButton.js';
import { isCreator, Roster } from './Roster.js';

/** Free seats are drawn until the list is this long. */
const SEATS_DRAWN = 4;

interface Props {
  connection: Connection;
  roster: readonly RosterEntry[];
}

export function WaitingRoom({ connection, roster }: Props): VNode {
  const { seat } = connection;
  const { room, code } = seat;
  const starting = useAction();
  const players = roster.filter(({ player }) => player);
  const missing = room.minPlayers - players.filter(({ connected }) => connected).length;
  const mayStart = room.holdStart && isCreator(connection, roster);

  let outlook = 'Waiting a moment for the others.';
  if (missing > 0) outlook = `Waiting for ${count(missing, 'more player')}.`;
  else if (mayStart) outlook = 'Start when your friends are in.';
  else if (room.holdStart && roster.some(({ creator }) => creator))
    outlook = 'Waiting for the room’s creator to start.';
  else if (room.holdStart) outlook = 'The room’s creator is not here. If they stay away, the match starts by itself.';

  return (
    <div class="page waiting-room" ref={useAutofocus<HTMLDivElement>('.invite-link button')}>
      <header class="masthead">
        <LeaveLink class="button small">
          <Icon name="left" /> Leave
        </LeaveLink>
        <MuteButton />
      </header>
      <main>
        <header>
          <p class="kicker">
            {useAbout(room.game).title} · waiting room{room.private && ' · private'}
          </p>
          <h1>
            <bdi>{room.name}</bdi>
          </h1>
        </header>
        <section class="hook" aria-label="Invitation">
          <div class="key-tag">
            <Emblem id={room.game} />
            <small>Invitation code</small>
            <strong class="code">{groupCode(code)}</strong>
            <p>Send the link, or read out the code.{room.hasPassword && ' Friends need the password too.'}</p>
            <InviteLink code={code} />
          </div>
        </section>
        <section class="paper players-panel">
          <h2>
            Players{' '}
            <small>
              {players.length} of {room.maxPlayers}
            </small>
          </h2>
          <Roster
            connection={connection}
            roster={roster}
            vacancies={Math.max(0, Math.min(room.maxPlayers, SEATS_DRAWN) - players.length)}
          />
          <Problem error={starting.error} />
          <div class="actions">
            <p role="status">{outlook}</p>
            {mayStart && (
              <button class="primary" disabled={missing > 0} onClick={() => starting.run(() => lobby.start(seat))}>
                <Icon name="play" /> Start the match
              </button>
            )}
          </div>
        </section>
        <div class="glass chat-panel">
          <h2>Chat</h2>
          <Chat connection={connection} open />
        </div>
        <HowToPlay game={room.game} />
      </main>
    </div>
  );
}
