// Reads a game's `match` and `player` rows as a result that people can follow, by its schema alone.
import type { Room, RosterEntry, State } from 'roomkeep/client';
import type { Fields, Schema } from 'roomkeep/game';
import { isInResult, type FieldSpec } from '#core/sim';
import { formatNumber, toWords } from '../shell/format.js';

type DepartureReason = NonNullable<Room['departed']>[number]['reason'];

export const DEPARTURES: Record<DepartureReason, string> = {
  left: 'left',
  kicked: 'was removed',
  'timed-out': 'lost the connection',
};

/** One player's line of the scores. */
export interface ScoreRow {
  readonly player: number;
  readonly name: string;
  readonly team: number;
  readonly bot: boolean;
  /** Their `player` fields. */
  readonly values: Record<string, unknown>;
  /** Why they went before the end. */
  readonly departure?: DepartureReason;
}

export interface ScoreTable {
  readonly match: Record<string, unknown>;
  readonly players: readonly ScoreRow[];
  readonly teamNames?: readonly string[];
}

export interface ScoreColumn {
  readonly name: string;
  readonly label: string;
  readonly kind: FieldSpec['kind'];
}

const SHOWN_KINDS: FieldSpec['kind'][] = ['int', 'fixed', 'flag', 'playerRef', 'teamRef', 'text'];
const OUTCOMES = ['winner', 'winningTeam', 'won'];

export const teamName = (names: readonly string[] | undefined, team: number): string =>
  names?.[team - 1] ?? `Team ${team}`;

export function liveStandings({ match, players }: State, roster: readonly RosterEntry[], schema: Schema): ScoreTable {
  const standingOf = (values: State['players'][number]): ScoreRow => {
    const { team = 0, bot = false } = roster.find(({ player }) => player === values.player) ?? {};
    return { player: values.player, name: values.name, team, bot, values };
  };
  return { match, players: players.map(standingOf), teamNames: schema.teams?.names };
}

export function finalStandings(
  room: Pick<Room, 'result' | 'departed' | 'teams'>,
  teamNames?: readonly string[],
): ScoreTable {
  const { result: { match, players } = { match: {}, players: [] }, departed = [], teams } = room;
  // A game without teams may have a field of its own called `team`.
  const stayed = players.map((values) => ({
    player: values.player,
    name: values.name,
    team: teams ? Number(values.team) : 0,
    bot: values.bot === true,
    values,
  }));
  const gone = departed.map(({ player, name, team, reason, row = {} }) => ({
    player,
    name,
    team,
    bot: false,
    values: row,
    departure: reason,
  }));
  return { match, players: [...stayed, ...gone], teamNames };
}

export function columnsOf(fields: Fields = {}): ScoreColumn[] {
  return Object.entries(fields)
    .filter(([, field]) => isInResult(field))
    .map(([name, field]) => ({ name, label: toWords(name), kind: (field as unknown as FieldSpec).kind }))
    .filter(({ kind }) => SHOWN_KINDS.includes(kind));
}

export const factsOf = (schema: Schema): ScoreColumn[] =>
  columnsOf(schema.match).filter(({ name }) => !OUTCOMES.includes(name));

function nameOf({ players }: ScoreTable, player: unknown): string {
  const { name = `Player ${player}`, bot } = players.find((standing) => standing.player === player) ?? {};
  return bot ? `${name} (bot)` : name;
}

export function formatCell(
  { name, kind }: ScoreColumn,
  values: Record<string, unknown>,
  standings: ScoreTable,
): string {
  const value = values[name];
  if (value === undefined) return '–';
  if (kind === 'flag') return value ? 'Yes' : 'No';
  if (kind === 'playerRef') return value ? nameOf(standings, value) : '–';
  if (kind === 'teamRef') return value ? teamName(standings.teamNames, Number(value)) : '–';
  return typeof value === 'number' ? formatNumber(value) : String(value);
}

/** The rows of one team, or of everyone where `team` is 0. Whoever went before the end comes last, with no place. */
export interface RankedTeam {
  readonly team: number;
  readonly rows: readonly (ScoreRow & { readonly place?: number })[];
}

/** The winner, then by `score` or else by the first number. Ties share a place. The winning team is first. */
export function rank(columns: ScoreColumn[], { match, players }: ScoreTable): RankedTeam[] {
  const numbers = columns.filter(({ kind }) => kind === 'int' || kind === 'fixed');
  const by = numbers.find(({ name }) => name === 'score') ?? numbers.at(0);
  const merit = ({ player, values }: ScoreRow) =>
    player === match.winner ? Number.MAX_VALUE : by ? Number(values[by.name]) : 0;

  function rankTeam(team: number): RankedTeam {
    const stayed = players.filter((one) => one.team === team && !one.departure);
    const gone = players.filter((one) => one.team === team && one.departure);
    const placed = stayed.map((one) => ({
      ...one,
      place: 1 + stayed.filter((other) => merit(other) > merit(one)).length,
    }));
    return { team, rows: [...placed.sort((a, b) => a.place - b.place), ...gone] };
  }
  const order = (team: number) => (team === match.winningTeam ? -1 : team);
  return [...new Set(players.map(({ team }) => team))].sort((a, b) => order(a) - order(b)).map(rankTeam);
}

/** `me` is the reader's own seat, if they played. */
export function headline(standings: ScoreTable, me?: number): string {
  const { winner, winningTeam, won } = standings.match;
  if (winningTeam && typeof winningTeam === 'number') {
    const isMine = standings.players.find(({ player }) => player === me)?.team === winningTeam;
    return isMine ? 'Your team wins' : `${teamName(standings.teamNames, winningTeam)} wins`;
  }
  if (winner && typeof winner === 'number')
    return winner === me ? 'You win' : `\u2068${nameOf(standings, winner)}\u2069 wins`;
  if (winner === 0 || winningTeam === 0) return 'A draw';
  if (won !== undefined) return won ? 'Victory' : 'Defeat';
  return 'Match over';
}
