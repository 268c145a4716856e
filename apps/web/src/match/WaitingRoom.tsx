import type { VNode } from 'preact';
import { count } from '../shell/format.js';
import { useAbout } from '../shell/games.js';
import { useAction, useAutofocus, useSampled } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { lobby } from '../shell/server.js';
import { Emblem } from '../ui/Emblem.js';
import { Icon } from '../ui/Icon.js';
import { Chat } from './Chat.js';
import { HowToPlay } from './HowToPlay.js';
import { groupCode, invitationPath, InviteLink } from './Invite.js';
import { LeaveLink } from './Leave.js';
import { hasChat, ownEntry, type LiveMatch } from './live.js';
import { MuteButton } from './MuteButton.js';
import { Roster } from './Roster.js';

const COUNTDOWN_REFRESH_MS = 100;

export function WaitingRoom({ live }: { live: LiveMatch }): VNode {
  const { room, code } = live.connection.seat;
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
            <InviteLink path={invitationPath(live.connection.seat)} />
          </div>
        </section>
        <section class="paper players-panel">
          <h2>
            Players{' '}
            <small>
              {live.roster.filter(({ player }) => player).length} of {room.maxPlayers}
            </small>
          </h2>
          <Roster live={live} />
          <StartControls live={live} />
        </section>
        {hasChat(live) && (
          <div class="glass chat-panel">
            <h2>Chat</h2>
            <Chat live={live} open />
          </div>
        )}
        <HowToPlay live={live} />
      </main>
    </div>
  );
}

/** What the match is waiting for, and what the reader can do about it. */
function StartControls({ live }: { live: LiveMatch }): VNode {
  const { connection, roster, startsAtMs } = live;
  const { seat } = connection;
  const { holdStart, minPlayers } = seat.room;
  const me = ownEntry(live);
  const action = useAction();
  const missing = minPlayers - roster.filter(({ player, connected }) => player && connected).length;

  function outlook(): string {
    if (missing > 0) return `Waiting for ${count(missing, 'more player')}.`;
    if (!holdStart) return 'Waiting a moment for the others.';
    if (me?.creator) return 'Start now, or wait until everyone is ready.';
    if (!roster.some(({ creator }) => creator)) return 'Waiting for whoever made this room to start it.';
    return 'Waiting for the room’s creator to start, or for everyone to be ready.';
  }

  return (
    <div class="start-controls">
      <Problem error={action.error} />
      <p role="status">{startsAtMs ? <Countdown endsAtMs={startsAtMs} /> : outlook()}</p>
      <div class="actions">
        {holdStart && !!me?.player && (
          <button
            class={me.creator || me.ready ? undefined : 'primary'}
            aria-pressed={me.ready}
            onClick={() => action.run(() => lobby.setReady(seat, !me.ready))}
          >
            <Icon name="check" /> I’m ready
          </button>
        )}
        {holdStart && me?.creator && (
          <button class="primary" disabled={missing > 0} onClick={() => action.run(() => lobby.start(seat))}>
            <Icon name="play" /> Start the match
          </button>
        )}
      </div>
    </div>
  );
}

function Countdown({ endsAtMs }: { endsAtMs: number }): VNode {
  const seconds = useSampled(() => Math.max(1, Math.ceil((endsAtMs - performance.now()) / 1000)), COUNTDOWN_REFRESH_MS);
  return <strong>Everyone is ready. Starting in {seconds}…</strong>;
}
