import type { Scene, State } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import type { ReplayPlayer } from '#record';

type Columns<T> = Record<string, Record<number, T>>;

const rowOf = <T>(columns: Columns<T>, row: number) =>
  Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[row]]));

/** A plain copy of a replay's scene, in the form in which a connection gives the live one. */
export function stateOf(scene: Scene<Schema>, replay: ReplayPlayer): State {
  const names = replay.simulation.layout.components.map(({ name }) => name);
  return {
    tick: Math.ceil(scene.tick),
    match: { ...scene.match } as State['match'],
    players: scene.players().map((player) => ({ ...rowOf(scene.player as Columns<unknown>, player), player, name: replay.nameOf(player) })),
    entities: Array.from(scene.query(), (id) => ({
      id,
      owner: scene.owner(id),
      components: Object.fromEntries(
        names.filter((name) => scene.has(id, scene[name])).map((name) => [name, rowOf(scene[name] as Columns<number>, id)]),
      ),
    })),
  };
}
