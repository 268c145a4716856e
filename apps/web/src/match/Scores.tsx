import type { VNode } from 'preact';
import type { Connection } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import { useSampled } from '../shell/hooks.js';
import { columnsOf, formatCell, nameOf, rank, type ScoreRows } from './standings.js';

const REFRESH_MS = 250;

export function Scores({ schema, rows, me }: { schema: Schema; rows: ScoreRows; me?: number }): VNode {
  const columns = columnsOf(schema.player);
  return (
    <div class="scores">
      <table aria-label="Scores">
        <thead>
          <tr>
            <th colSpan={2}>Player</th>
            {columns.map(({ name, label }) => (
              <th key={name}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rank(columns, rows).map(({ place, row }) => (
            <tr key={row.player} aria-current={row.player === me}>
              <td>{place}</td>
              <th scope="row">
                <bdi>{nameOf(rows, row.player)}</bdi>
              </th>
              {columns.map((column) => (
                <td key={column.name}>{formatCell(column, row, rows)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function LiveScores({ connection, schema }: { connection: Connection; schema: Schema }): VNode {
  return <Scores schema={schema} rows={useSampled(() => connection.state(), REFRESH_MS)} me={connection.player} />;
}
