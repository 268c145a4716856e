import type { VNode } from 'preact';
import type { RosterEntry } from 'roomkeep/client';
import { useGame } from '../shell/games.js';
import { useAction, type AsyncAction } from '../shell/hooks.js';
import { useSteadyRows } from '../shell/pointer.js';
import { Problem } from '../shell/refusals.js';
import { lobby } from '../shell/server.js';
import { useObserved } from '../shell/storage.js';
import { Icon, IconButton } from '../ui/Icon.js';
import { hasChat, ownEntry, type LiveMatch } from './live.js';
import { chatLog, toggleMuted } from './log.js';
import { teamName } from './standings.js';

/** Before the start, free seats are drawn until the room has this many rows. */
const SEATS_DRAWN = 4;

interface Props {
  live: LiveMatch;
  action: AsyncAction;
}

const nameOfTeam = ({ module }: LiveMatch, team: number) => teamName(module.game.schema.teams?.names, team);

/** A room without teams has the one team 0. */
function teamsOf({ connection }: LiveMatch): { teams: number[]; seatsEach: number } {
  const { teams, maxPlayers } = connection.seat.room;
  return {
    teams: teams ? Array.from({ length: teams }, (_, index) => index + 1) : [0],
    seatsEach: Math.ceil(maxPlayers / (teams || 1)),
  };
}

/** A bot makes way, so only people fill a team. */
const hasSeatOn = (live: LiveMatch, team: number): boolean =>
  live.roster.filter((entry) => entry.team === team && !entry.bot).length < teamsOf(live).seatsEach;

/** Everyone in the room, by team, with what the reader may do to each. */
export function Roster({ live }: { live: LiveMatch }): VNode {
  const action = useAction();
  return (
    <>
      <div class="roster" role="group" aria-label="In this room">
        {teamsOf(live).teams.map((team) => (
          <Team key={team} live={live} action={action} team={team} />
        ))}
        <Members live={live} action={action} entries={live.roster.filter(({ player }) => !player)} rows={0} />
      </div>
      <Problem error={action.error} />
    </>
  );
}

function Team({ live, action, team }: Props & { team: number }): VNode {
  const { seat } = live.connection;
  const { teams, seatsEach } = teamsOf(live);
  const me = ownEntry(live);
  const players = live.roster.filter(({ player }) => player).sort((a, b) => a.player - b.player);
  const entries = players.filter((entry) => entry.team === team);
  const name = nameOfTeam(live, team);
  const mayJoin = !live.started && !!me?.player && me.team !== team;
  const mayAddBot = useGame(seat.room.game)?.bots && !live.started && me?.creator;
  const rows = live.started ? 0 : Math.min(seatsEach, Math.ceil(SEATS_DRAWN / teams.length));

  return (
    <section data-team={team} aria-label={team ? name : undefined}>
      {(team > 0 || mayAddBot) && (
        <header>
          {team > 0 && <h3>{name}</h3>}
          {mayJoin && (
            <button
              class="small"
              aria-label={`Join ${name}`}
              disabled={!hasSeatOn(live, team)}
              onClick={() => action.run(() => lobby.setTeam(seat, team))}
            >
              Join
            </button>
          )}
          {mayAddBot && (
            <button
              class="small"
              aria-label={team ? `Add bot to ${name}` : undefined}
              disabled={entries.length >= seatsEach || players.length >= seat.room.maxPlayers}
              onClick={() => action.run(() => lobby.addBot(seat, { team: team || undefined }))}
            >
              <Icon name="bot" /> Add bot
            </button>
          )}
        </header>
      )}
      <Members live={live} action={action} entries={entries} rows={rows} />
    </section>
  );
}

/** `rows` is the length that free seats bring the list to. */
function Members({ live, action, entries, rows }: Props & { entries: RosterEntry[]; rows: number }): VNode {
  const [list, steady] = useSteadyRows<HTMLUListElement, RosterEntry>(entries);
  const freeSeat = (key: string | number) => (
    <li key={key} class="soft" aria-hidden="true">
      <span class="seat-number" /> Free seat
    </li>
  );
  return (
    <ul ref={list}>
      {steady.map(({ item, gone }) =>
        gone ? freeSeat(item.id) : <Member key={item.id} live={live} action={action} entry={item} />,
      )}
      {Array.from({ length: Math.max(0, rows - steady.length) }, (_, index) => freeSeat(`free ${index}`))}
    </ul>
  );
}

function Member({ live, action, entry }: Props & { entry: RosterEntry }): VNode {
  const { id, player, name, team, creator, connected, ready, bot } = entry;
  const { seat } = live.connection;
  const isMe = id === seat.memberId;
  const manages = !isMe && ownEntry(live)?.creator;
  const muted = useObserved(chatLog).muted.includes(name);
  const { teams } = teamsOf(live);
  const nextTeam = [...teams.slice(team), ...teams.slice(0, team - 1)].find((other) => hasSeatOn(live, other));

  return (
    <li>
      <span class={connected ? 'seat-number lit' : 'seat-number'}>
        {bot ? <Icon name="bot" /> : player || <Icon name="eye" label="Spectator" />}
      </span>
      <span class="member">
        <bdi>{name}</bdi>
        {isMe && <span class="badge">You</span>}
        {creator && <span class="badge">Creator</span>}
        {bot && <span class="badge">Bot</span>}
        {ready && !bot && !live.started && <span class="badge good">Ready</span>}
        {muted && <small>muted</small>}
        {!connected && <small>away</small>}
      </span>
      {!isMe && !bot && hasChat(live) && (
        <IconButton
          icon={muted ? 'muted' : 'sound'}
          label={`${muted ? 'Unmute' : 'Mute'} ${name}`}
          onClick={() => toggleMuted(name)}
        />
      )}
      {manages && !live.started && team > 0 && nextTeam && (
        <IconButton
          icon="swap"
          label={`Move ${name} to ${nameOfTeam(live, nextTeam)}`}
          onClick={() => action.run(() => lobby.setTeam(seat, nextTeam, id))}
        />
      )}
      {manages && (
        <IconButton icon="close" label={`Remove ${name}`} onClick={() => action.run(() => lobby.kick(seat, id))} />
      )}
    </li>
  );
}
