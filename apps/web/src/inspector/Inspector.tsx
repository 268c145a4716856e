import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { State } from 'roomkeep/client';
import { count, formatNumber } from '../shell/format.js';
import { useSampled } from '../shell/hooks.js';
import { EntityMap, ownerColor } from './EntityMap.js';

const REFRESH_MS = 100;
/** More rows or cells than these cost more to refresh than a game does to draw, so they are shown on request. */
const ROWS_A_PAGE = 60;
const CELLS_UNFOLDED = 64;

function formatValue(value: unknown): string {
  if (typeof value === 'number') return formatNumber(value);
  if (Array.isArray(value)) return `[${value.map(formatValue).join(' ')}]`;
  if (typeof value !== 'object' || !value) return String(value);
  return `{${Object.entries(value).flat().map(formatValue).join(' ')}}`;
}

function FieldValue({ value }: { value: unknown }): VNode {
  const [unfolded, setUnfolded] = useState(false);
  if (!Array.isArray(value) || value.length <= CELLS_UNFOLDED) return <>{formatValue(value)}</>;
  return (
    <>
      <button aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
        {unfolded ? 'Show fewer' : `Show all ${formatNumber(value.length)}`}
      </button>{' '}
      {formatValue(unfolded ? value : [...value.slice(0, CELLS_UNFOLDED), '…'])}
    </>
  );
}

function Fields({ name, owner, values }: { name: string; owner?: number; values: Record<string, unknown> }): VNode {
  return (
    <span class="fields">
      <bdi style={{ color: ownerColor(owner) }}>{name}</bdi>
      {Object.entries(values).map(([field, value]) => (
        <span key={field}>
          {' '}
          <i>{field}</i> <FieldValue value={value} />
        </span>
      ))}
    </span>
  );
}

/** Shows the live values of any game, with no code of the game's. `children` are further panels. */
export function Inspector({ read, children }: { read(): State; children?: ComponentChildren }): VNode {
  const state = useSampled(read, REFRESH_MS);
  const [filter, setFilter] = useState<string>();
  const [maxRows, setMaxRows] = useState(ROWS_A_PAGE);

  const totals = new Map<string, number>(filter ? [[filter, 0]] : []);
  for (const { components } of state.entities) {
    for (const name in components) totals.set(name, (totals.get(name) ?? 0) + 1);
  }
  const matching = state.entities.filter(({ components }) => !filter || filter in components);
  const nameOf = (owner: number) => state.players.find(({ player }) => player === owner)?.name;

  return (
    <section class="inspector" aria-label="Inspector">
      <header>
        <h2>Inspector</h2>
        <p>Tick {formatNumber(state.tick)}</p>
      </header>
      <div class="inspector-side">
        <EntityMap entities={matching} />
        {children}
        {Object.keys(state.match).length > 0 && <Fields name="Match" values={state.match} />}
        {state.players.map(({ player, name, ...values }) => (
          <Fields key={player} name={name} owner={player} values={values} />
        ))}
      </div>
      <div class="inspector-entities">
        <div class="chips" role="group" aria-label="Component">
          <button aria-pressed={!filter} onClick={() => setFilter(undefined)}>
            All {state.entities.length}
          </button>
          {[...totals.keys()].sort().map((name) => (
            <button key={name} aria-pressed={filter === name} onClick={() => setFilter(name)}>
              {name} {totals.get(name)}
            </button>
          ))}
        </div>
        <table aria-label="Entities">
          <tbody>
            {matching.slice(0, maxRows).map(({ id, owner, components }) => (
              <tr key={id}>
                <th scope="row">#{id}</th>
                <td>
                  <bdi style={{ color: ownerColor(owner) }}>{nameOf(owner)}</bdi>
                </td>
                <td>
                  {Object.entries(components).map(([name, values]) => (
                    <Fields key={name} name={name} values={values} />
                  ))}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {matching.length === 0 && <p>No entities are in view.</p>}
        {matching.length > maxRows && (
          <button class="small" onClick={() => setMaxRows(2 * maxRows)}>
            Show more of the other {count(matching.length - maxRows, 'row')}
          </button>
        )}
      </div>
    </section>
  );
}
