// Compares what clients hold with what the server had, tick by tick.
import { fromCode, readRow } from '#core/sim';

export class Truth {
  /** By tick. */
  private readonly worlds = new Map();

  /** Notes the world at every send. */
  constructor(private readonly room) {
    room.onSend = () => {
      const { state } = room.simulation;
      if (this.run !== room.instance) this.worlds.delete(state.tick);
      this.run = room.instance;
      const { cells, alive, mask, owner, codes, highWater, tick } = state;
      if (this.worlds.get(tick)?.run === this.run) return;
      const copy = (column) => column.slice(0, highWater + 1);
      this.worlds.set(tick, {
        run: this.run,
        cells: cells.slice(),
        alive: copy(alive),
        mask: copy(mask),
        owner: copy(owner),
        codes: codes.map(copy),
      });
    };
  }

  /** What the client holds that the server did not have at any of the `ticksBack` ticks up to the snapshot's. */
  falsehoods(client, ticksBack) {
    const state = client.state();
    const { layout, state: server } = this.room.simulation;
    const worlds = [];
    for (let tick = state.tick; tick >= state.tick - ticksBack; tick--)
      if (this.worlds.has(tick)) worlds.push(this.worlds.get(tick));

    const wrong = state.entities.filter(
      (entity) => !worlds.some((world) => this.matches(entity, world, client.player)),
    );
    const rows = [
      [layout.match, 0, state.match],
      ...state.players.map((row) => [layout.player, server.rowOffset(row.player), row]),
    ];
    for (const [rowLayout, offset, row] of rows) {
      for (const field of rowLayout.fields.filter(({ name }) => name in row)) {
        const had = [];
        const held = [row[field.name]].flat();
        const wasHad = (value, index) =>
          worlds.some(
            ({ cells }, age) =>
              (had[age] ??= [readRow(rowLayout, cells, offset, (f) => f === field)[field.name]].flat())[index] ===
              value,
          );
        // Before its first page arrives, a cell reads as nothing.
        if (!held.every((value, index) => (ticksBack > 0 && !value) || wasHad(value, index)))
          wrong.push({ [field.name]: row[field.name] });
      }
    }
    return wrong;
  }

  private matches({ id, owner, components }, world, viewer) {
    if (!world.alive[id] || world.owner[id] !== owner) return false;
    const own = viewer !== 0 && owner === viewer;
    const isShown = ({ visibility }) => visibility === 'everyone' || (visibility === 'owner' && own);
    return this.room.simulation.layout.components.every((component) => {
      const fields = components[component.name];
      if ((world.mask[id] & component.bit) === 0 || !isShown(component)) return fields === undefined;
      return component.columns.every((column) => {
        if (!isShown(column)) return fields?.[column.name] === undefined;
        const step = own ? 0 : column.quantum * (2 ** column.fineBits - 1);
        return Math.abs(fields?.[column.name] - fromCode(column, world.codes[column.index][id])) <= step + 1e-9;
      });
    });
  }
}
