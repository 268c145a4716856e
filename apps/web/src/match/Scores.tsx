import type { VNode } from 'preact';
import type { Connection } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import { useSampled } from '../shell/hooks.js';
import { Name } from '../ui/Names.js';
import { columnsOf, DEPARTURES, formatCell, liveStandings, rank, teamName, type ScoreTable } from './standings.js';

const REFRESH_MS = 250;

export function Scores({ schema, standings, me }: { schema: Schema; standings: ScoreTable; me?: number }): VNode {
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
        {rank(columns, standings).map(({ team, rows }) => (
          <tbody key={team} data-team={team}>
            {team > 0 && (
              <tr>
                <th scope="rowgroup" colSpan={2 + columns.length}>
                  <span class="badge lit">{teamName(standings.teamNames, team)}</span>
                </th>
              </tr>
            )}
            {rows.map((row, index) => (
              <tr key={index} class={row.departure && 'soft'} aria-current={row.player === me && !row.departure}>
                <td>{row.place}</td>
                <th scope="row">
                  <Name of={row} />
                  {row.departure && <small>{DEPARTURES[row.departure]}</small>}
                </th>
                {columns.map((column) => (
                  <td key={column.name}>{formatCell(column, row.values, standings)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        ))}
      </table>
    </div>
  );
}

/** `of` is a connection or a replay. */
export function LiveScores({
  of,
  schema,
}: {
  of: Pick<Connection, 'state' | 'roster'> & { player: number };
  schema: Schema;
}): VNode {
  const standings = useSampled(() => liveStandings(of.state(), of.roster(), schema), REFRESH_MS);
  return <Scores schema={schema} standings={standings} me={of.player} />;
}
