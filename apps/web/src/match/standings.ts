// Reads a game's `match` and `player` rows as a result that people can follow, by its schema alone.
import type { Fields, Schema } from 'roomkeep/game';
import { isInResult, type FieldSpec } from '#core/sim';
import { formatNumber, toWords } from '../shell/format.js';

export interface PlayerRow extends Record<string, unknown> {
  readonly player: number;
  readonly name?: string;
}
export interface ScoreRows {
  readonly match: Record<string, unknown>;
  readonly players: readonly PlayerRow[];
}

export interface ScoreColumn {
  readonly name: string;
  readonly label: string;
  readonly kind: FieldSpec['kind'];
}

const SHOWN_KINDS: FieldSpec['kind'][] = ['int', 'fixed', 'flag', 'playerRef', 'text'];
const OUTCOMES = ['winner', 'won'];

export function columnsOf(fields: Fields = {}): ScoreColumn[] {
  return Object.entries(fields)
    .filter(([, field]) => isInResult(field))
    .map(([name, field]) => ({ name, label: toWords(name), kind: (field as unknown as FieldSpec).kind }))
    .filter(({ kind }) => SHOWN_KINDS.includes(kind));
}

export const factsOf = (schema: Schema): ScoreColumn[] =>
  columnsOf(schema.match).filter(({ name }) => !OUTCOMES.includes(name));

export const nameOf = ({ players }: ScoreRows, player: unknown): string =>
  players.find((row) => row.player === player)?.name ?? `Player ${player}`;

export function formatCell({ name, kind }: ScoreColumn, row: Record<string, unknown>, rows: ScoreRows): string {
  const value = row[name];
  if (kind === 'flag') return value ? 'Yes' : 'No';
  if (kind === 'playerRef') return value ? nameOf(rows, value) : '–';
  return typeof value === 'number' ? formatNumber(value) : String(value ?? '');
}

/** Best first: the winner, then by `score` or else by the first number. Equals share a place. */
export function rank(columns: ScoreColumn[], { match, players }: ScoreRows): { place: number; row: PlayerRow }[] {
  const numbers = columns.filter(({ kind }) => kind === 'int' || kind === 'fixed');
  const by = numbers.find(({ name }) => name === 'score') ?? numbers.at(0);
  const merit = (row: PlayerRow) => (row.player === match.winner ? Number.MAX_VALUE : by ? Number(row[by.name]) : 0);
  return players
    .map((row) => ({ row, place: 1 + players.filter((other) => merit(other) > merit(row)).length }))
    .sort((a, b) => a.place - b.place);
}

/** `me` is the reader's own seat, if they played. */
export function headline(rows: ScoreRows = { match: {}, players: [] }, me?: number): string {
  const { winner, won } = rows.match;
  if (winner && typeof winner === 'number')
    return winner === me ? 'You win' : `\u2068${nameOf(rows, winner)}\u2069 wins`;
  if (winner === 0) return 'A draw';
  if (won !== undefined) return won ? 'Victory' : 'Defeat';
  return 'Match over';
}
