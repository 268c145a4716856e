import { fromCode, maySee, readRow } from '#core/sim';
import type { Picture } from '#core/snapshot';
import type { RosterEntry } from '#core/wire';
import type { State } from './types.js';

/** A plain copy of all that `viewer` is sent. Only a replay's world has `everything`. */
export function copyState(
  { state, tick }: Pick<Picture, 'state' | 'tick'>,
  viewer: number | 'everything',
  roster: readonly RosterEntry[],
): State {
  const { layout, cells } = state;
  const sees = (owner: number, field: Parameters<typeof maySee>[2]): boolean =>
    viewer === 'everything' || maySee(viewer, owner, field, state.areTeammates(viewer, owner));

  const entities: State['entities'] = [];
  for (let id = 1; id <= state.highWater; id++) {
    if (!state.alive[id]) continue;
    const owner = state.owner[id];
    const components: Record<string, Record<string, number>> = {};
    for (const { name, bit, columns } of layout.components) {
      if ((state.mask[id] & bit) === 0) continue;
      const fields: Record<string, number> = (components[name] = {});
      for (const column of columns)
        if (sees(owner, column)) fields[column.name] = fromCode(column, state.codes[column.index][id]);
    }
    entities.push({ id, owner, components });
  }

  const players = roster
    .filter(({ player }) => player !== 0)
    .map(({ player, name }) => ({
      player,
      name,
      ...readRow(layout.player, cells, state.rowOffset(player), (field) => sees(player, field)),
    }))
    .sort((a, b) => a.player - b.player);
  return { tick, match: readRow(layout.match, cells, 0, (field) => sees(0, field)), players, entities };
}
