// From a schema to its layout. The layout's JSON is hashed into saves and handshakes, so its keys keep their order.
import { digestBytes } from './digest.js';
import type { FieldSpec } from './fields.js';
import type { Column, ComponentLayout, Layout, MessageLayout, MessageValueLayout } from './layout.js';
import type { NamedScalar, RowField, RowLayout } from './layout.js';
import { type Bounds, scalarOf } from './scalars.js';
import type { Schema } from './types.js';

export const DEFAULT_TICK_RATE = 60;
const BYTE: FieldSpec = { kind: 'int', min: 0, max: 255 };

const specsOf = (fields: object = {}): [name: string, spec: FieldSpec][] => Object.entries(fields);

/** For a schema that `compileSchema` has passed: that of a game from `defineGame`, or one that a server sent. */
export function layoutOf(schema: Schema): Layout {
  const { players, maxEntities, bytesPerSecond, lockstep } = schema;
  const tickRate = schema.tickRate ?? DEFAULT_TICK_RATE;
  const bounds = { maxPlayers: players.max, maxEntities };
  const components = componentsOf(schema.components, bounds);
  const layout = {
    minPlayers: players.min,
    ...bounds,
    tickRate,
    sendRate: schema.sendRate ?? tickRate,
    bytesPerSecond,
    lockstep: lockstep && { delayMs: lockstep.delayMs },
    // Rounded down, so that no view goes back further than the author allowed, unless that is less than a tick.
    rewindTicks: schema.rewindMs ? Math.max(1, Math.floor((schema.rewindMs * tickRate) / 1000)) : 0,
    options: scalarsOf(schema.options, bounds),
    input: scalarsOf(schema.input, bounds),
    components,
    columns: components.flatMap((component) => component.columns),
    match: rowOf(schema.match, bounds),
    player: rowOf(schema.player, bounds),
    commands: messagesOf(schema.commands, bounds),
    events: messagesOf(schema.events, bounds),
  };
  return { hash: digestBytes(new TextEncoder().encode(JSON.stringify(layout))), ...layout };
}

function scalarsOf(fields: object | undefined, bounds: Bounds): NamedScalar[] {
  return specsOf(fields).map(([name, spec]) => ({ name, ...scalarOf(spec, bounds) }));
}

function componentsOf(components: Schema['components'] = {}, bounds: Bounds): ComponentLayout[] {
  let columnCount = 0;
  return Object.entries(components).map(([name, fields], index) => {
    const columns = specsOf(fields).map(([name, spec]): Column => ({
      name,
      ...scalarOf(spec, bounds),
      // Only here: a moving field is often shared with an event that reports it, where the mark means nothing.
      moving: spec.moving === true,
      index: columnCount++,
      visibility: spec.visibility ?? 'everyone',
    }));
    const widest = (['everyone', 'owner', 'server'] as const).find((visibility) =>
      columns.some((column) => column.visibility === visibility),
    );
    return { name, bit: 1 << index, visibility: widest ?? 'everyone', columns };
  });
}

function rowOf(row: object | undefined, bounds: Bounds): RowLayout {
  let cellCount = 0;
  const fields = specsOf(row).map(([name, spec]): RowField => {
    const { kind, visibility = 'everyone' } = spec;
    const shape = kind === 'text' || kind === 'array' ? kind : 'scalar';
    const cell = scalarOf(kind === 'text' ? BYTE : (spec.item ?? spec), bounds);
    const firstCell = cellCount;
    cellCount += spec.maxBytes ?? spec.length ?? 1;
    return { name, shape, cell, firstCell, cellCount: cellCount - firstCell, visibility };
  });
  return { fields, cellCount };
}

function messagesOf(kinds: Record<string, object> = {}, bounds: Bounds): MessageLayout[] {
  const valueOf = (spec: FieldSpec): MessageValueLayout => {
    if (spec.kind === 'text') return { shape: 'text', maxBytes: spec.maxBytes! };
    if (spec.kind === 'list') return { shape: 'list', item: valueOf(spec.item!), maxLength: spec.maxLength! };
    return { shape: 'scalar', scalar: scalarOf(spec, bounds) };
  };
  return Object.entries(kinds).map(([name, fields], index) => ({
    name,
    index,
    fields: specsOf(fields).map(([name, spec]) => ({ name, value: valueOf(spec) })),
  }));
}
