import type { Connection, Phase, RosterEntry, Status } from 'roomkeep/client';
import { loadGame, type GameModule } from '../shell/server.js';
import { chime } from '../shell/sound.js';
import { Observable } from '../shell/storage.js';
import { addLine, chatLog, openLog } from './log.js';
import { DEPARTURES } from './standings.js';

/** What the page shows of a connection. */
export interface LiveMatch {
  readonly connection: Connection;
  readonly status: Status;
  readonly phase: Phase;
  /** Stays false in a room that ends while it waits. */
  readonly started: boolean;
  readonly roster: readonly RosterEntry[];
  /** While everyone is ready: when the match starts, by `performance.now()`. */
  readonly startsAtMs?: number;
  readonly module: GameModule;
  /** Why the room's new build could not be loaded. */
  readonly buildError?: unknown;
}

/** This tab's one connection. It stays open while other pages are shown, so that Back gives up no seat. */
export const liveMatch = new Observable<LiveMatch | undefined>(undefined);

export const ownEntry = ({ connection, roster }: LiveMatch): RosterEntry | undefined =>
  roster.find(({ id }) => id === connection.seat.memberId);

export const hasChat = ({ module }: LiveMatch): boolean => module.game.schema.chat !== false;

/** Makes this the tab's connection, and keeps `liveMatch` and the chat log up to date with it. */
export function followMatch(connection: Connection, module: GameModule): void {
  const read = (startedBefore: boolean) => ({
    status: connection.status,
    phase: connection.phase,
    started: startedBefore || connection.phase === 'playing' || connection.phase === 'resuming',
    roster: connection.roster(),
  });
  function update(change: Partial<LiveMatch> = {}) {
    const last = liveMatch.value;
    if (last?.connection === connection) liveMatch.value = { ...last, ...read(last.started), ...change };
  }
  async function loadBuild(build: string) {
    const module = await loadGame({ game: connection.seat.room.game, build });
    if (connection.build !== build) return;
    connection.useGame(module.game);
    update({ module, buildError: undefined });
    addLine({ kind: 'notice', text: 'The game was updated. Play on.' });
  }

  liveMatch.value = { connection, module, ...read(false) };
  for (const event of ['status', 'closed', 'phase', 'roster'] as const) connection.on(event, () => update());
  connection.on('phase', (phase) => phase === 'playing' && chime('start'));
  connection.on('countdown', (leftMs) =>
    update({ startsAtMs: leftMs === undefined ? undefined : performance.now() + leftMs }),
  );
  connection.on('fault', reportError);
  connection.on('build', (build) => void loadBuild(build).catch((buildError: unknown) => update({ buildError })));
  keepLog(connection);
}

function keepLog(connection: Connection): void {
  openLog(connection.seat.code);
  connection.on('refused', (text) => addLine({ kind: 'notice', text }));
  connection.on('chat', ({ name, text, team }) => {
    if (chatLog.value.muted.includes(name)) return;
    addLine({ kind: 'said', name, text, team: !!team });
    chime('chat');
  });

  let known = connection.roster();
  const note = (name: string, text: string) => addLine({ kind: 'notice', name, text });
  connection.on('roster', (roster, reason = 'left') => {
    // A bot that takes a leaver's place keeps their id, under a name of its own.
    const absentFrom = (others: readonly RosterEntry[]) => (one: RosterEntry) =>
      !others.some(({ id, name }) => id === one.id && name === one.name);
    // The first roster is not announced in the chat log.
    const arrived = known.length ? roster.filter(absentFrom(known)) : [];
    const departed = known.filter(absentFrom(roster));
    for (const { name, bot } of departed) note(name, bot ? '(bot) left' : DEPARTURES[reason]);
    for (const { name, player, bot } of arrived) note(name, bot ? '(bot) joined' : player ? 'joined' : 'is watching');
    if (connection.phase === 'waiting' && arrived.length + departed.length) chime(arrived.length ? 'arrive' : 'depart');
    known = roster;
  });
}
