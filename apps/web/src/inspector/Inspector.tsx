import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { State } from 'roomkeep/client';
import { count, formatNumber } from '../shell/format.js';
import { useSampled } from '../shell/hooks.js';
import { EntityMap } from './EntityMap.js';

const REFRESH_MS = 100;
/** More rows than this would cost more to refresh than a game does to draw. */
const MAX_ROWS = 60;
const MAX_CELLS = 16;

function formatValue(value: unknown): string {
  if (typeof value === 'number') return formatNumber(value);
  if (!Array.isArray(value)) return String(value);
  return `[${value.slice(0, MAX_CELLS).map(formatValue).join(' ')}${value.length > MAX_CELLS ? ' …' : ''}]`;
}

function Fields({ name, values }: { name: string; values: Record<string, unknown> }): VNode {
  return (
    <span class="fields">
      <bdi>{name}</bdi>
      {Object.entries(values).map(([field, value]) => (
        <span key={field}>
          {' '}
          <i>{field}</i> {formatValue(value)}
        </span>
      ))}
    </span>
  );
}

/** Shows the live values of any game, with no code of the game's. `children` are further panels. */
export function Inspector({ read, children }: { read(): State; children?: ComponentChildren }): VNode {
  const state = useSampled(read, REFRESH_MS);
  const [filter, setFilter] = useState<string>();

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
          <Fields key={player} name={name} values={values} />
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
            {matching.slice(0, MAX_ROWS).map(({ id, owner, components }) => (
              <tr key={id}>
                <th scope="row">#{id}</th>
                <td>
                  <bdi>{nameOf(owner)}</bdi>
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
        {matching.length > MAX_ROWS && <p>{count(matching.length - MAX_ROWS, 'more row')} not shown.</p>}
      </div>
    </section>
  );
}
