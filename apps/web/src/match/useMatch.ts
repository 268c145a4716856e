import { useLayoutEffect, useState } from 'preact/hooks';
import type { Connection, Phase, RosterEntry, Status } from 'roomkeep/client';
import { loadGame, type GameModule } from '../shell/server.js';
import { chime } from '../shell/sound.js';

const LINES_KEPT = 100;

/** Something said, or a notice, which may be about the one named. */
export interface LogLine {
  readonly id: number;
  readonly kind: 'said' | 'notice';
  readonly name?: string;
  readonly text: string;
}

export interface MatchState {
  readonly status: Status;
  readonly phase: Phase;
  /** Stays false in a room that ends while it waits. */
  readonly started: boolean;
  readonly roster: readonly RosterEntry[];
  readonly lines: readonly LogLine[];
  readonly module: GameModule;
  /** Why the room's new build could not be loaded. */
  readonly buildError?: unknown;
}

/** What the page shows of a connection, kept up to date. */
export function useMatch(connection: Connection, module: GameModule): MatchState {
  const read = (startedBefore: boolean) => ({
    status: connection.status,
    phase: connection.phase,
    started: startedBefore || connection.phase === 'playing' || connection.phase === 'resuming',
    roster: connection.roster(),
  });
  const [state, setState] = useState<MatchState>(() => ({ ...read(false), lines: [], module }));

  useLayoutEffect(() => {
    const refresh = () => setState((last) => ({ ...last, ...read(last.started) }));
    const write = (kind: LogLine['kind'], text: string, name?: string) =>
      setState((last) => {
        const id = (last.lines.at(-1)?.id ?? 0) + 1;
        return { ...last, lines: [...last.lines, { id, kind, name, text }].slice(-LINES_KEPT) };
      });

    let known = connection.roster();
    function noteChanges(roster: readonly RosterEntry[]) {
      const absentFrom = (others: readonly RosterEntry[]) => (one: RosterEntry) =>
        !others.some(({ id }) => id === one.id);
      // The first roster is no news.
      const arrived = known.length ? roster.filter(absentFrom(known)) : [];
      const departed = known.filter(absentFrom(roster));
      for (const { name, player } of arrived) write('notice', player ? 'joined' : 'is watching', name);
      for (const { name } of departed) write('notice', 'left', name);
      if (connection.phase === 'waiting' && arrived.length + departed.length)
        chime(arrived.length ? 'arrive' : 'depart');
      known = roster;
    }

    async function adopt(build: string) {
      const module = await loadGame({ game: connection.seat.room.game, build });
      if (connection.build !== build) return;
      connection.useGame(module.game);
      setState((last) => ({ ...last, module, buildError: undefined }));
      write('notice', 'The game was updated. Play on.');
    }

    const stops = [
      connection.on('status', refresh),
      connection.on('closed', refresh),
      connection.on('phase', refresh),
      connection.on('phase', (phase) => phase === 'playing' && chime('start')),
      connection.on('roster', refresh),
      connection.on('roster', noteChanges),
      connection.on('chat', ({ name, text }) => {
        write('said', text, name);
        chime('chat');
      }),
      connection.on('refused', (message) => write('notice', message)),
      connection.on('fault', reportError),
      connection.on('build', (build) => {
        adopt(build).catch((buildError: unknown) => setState((last) => ({ ...last, buildError })));
      }),
    ];
    refresh();
    return () => stops.forEach((stop) => stop());
  }, [connection]);

  return state;
}
