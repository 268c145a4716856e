// From a schema to its layout.
import { type FieldSpec, PREDICTED_BY_ALL } from './fields.js';
import type { Column, ComponentLayout, Layout, MessageLayout, MessageValueLayout } from './layout.js';
import { type RowField, type RowLayout, VISIBILITIES } from './layout.js';
import { hashesOf } from './layout-hash.js';
import { type Bounds, boundsOf, scalarOf } from './scalars.js';
import type { Schema } from './types.js';

export const DEFAULT_TICK_RATE = 60;
const BYTE: FieldSpec = { kind: 'int', min: 0, max: 255 };

const specsOf = (fields: object = {}): [name: string, spec: FieldSpec][] =>
  Object.entries(fields).filter(([name]) => name !== PREDICTED_BY_ALL);

/** For a schema that `compileSchema` has passed: that of a game from `defineGame`, or one that a server sent. */
export function layoutOf(schema: Schema): Layout {
  const { players, maxEntities, bytesPerSecond, lockstep } = schema;
  const tickRate = schema.tickRate ?? DEFAULT_TICK_RATE;
  const bounds = boundsOf(schema);
  const components = componentsOf(schema.components, bounds);
  const commands = messagesOf(schema.commands, bounds);
  const [arrival] = messagesOf({ arrival: schema.arrival ?? {} }, bounds);
  const serverCommands = messagesOf(schema.serverCommands, bounds);
  const isPrivate = commands.some(carriesText) || arrival.fields.length > 0 || serverCommands.length > 0;
  const layout = {
    minPlayers: players.min,
    maxPlayers: players.max,
    maxEntities,
    tickRate,
    sendRate: schema.sendRate ?? tickRate,
    bytesPerSecond,
    lockstep: lockstep && { delayMs: lockstep.delayMs },
    // Rounded down, so that no view goes back further than the author allowed, unless that is less than a tick.
    rewindTicks: schema.rewindMs ? Math.max(1, Math.floor((schema.rewindMs * tickRate) / 1000)) : 0,
    options: specsOf(schema.options).map(([name, spec]) => ({ name, ...scalarOf(spec, bounds) })),
    input: specsOf(schema.input).map(([name, spec]) => ({
      name,
      ...scalarOf(spec, bounds),
      visibility: spec.visibility ?? ('everyone' as const),
    })),
    components,
    columns: components.flatMap((component) => component.columns),
    match: rowOf(schema.match, bounds),
    player: rowOf(schema.player, bounds),
    commands,
    events: messagesOf(schema.events, bounds),
    arrival,
    serverCommands,
    reports: messagesOf(schema.reports, bounds),
    ...seatingOf(schema),
    chat: schema.chat ?? true,
    replays: schema.replays ?? (isPrivate ? 'players' : undefined),
    persistent: schema.persistent ?? false,
    shareInputs: schema.shareInputs ?? false,
    predictedByAllMask: components.reduce((mask, { bit, predictedByAll }) => (predictedByAll ? mask | bit : mask), 0),
  };
  return { ...hashesOf(layout), ...layout };
}

function seatingOf({ players, teams, bots, queues = {} }: Schema): Pick<Layout, 'teams' | 'bots' | 'queues'> {
  return {
    teams: teams && {
      count: teams.count,
      names: teams.names ?? Array.from({ length: teams.count }, (_, index) => `Team ${index + 1}`),
      seats: Math.ceil(players.max / teams.count),
      option: teams.option,
    },
    bots: bots && { fillTo: bots.fillTo ?? players.min, takeOver: bots.takeOver ?? false },
    queues: Object.entries(queues).map(([name, { players, rated = false, options = {}, botsAfterMs }]) => {
      return { name, players, rated, options, botsAfterMs };
    }),
  };
}

function carriesText({ fields }: MessageLayout): boolean {
  const hasText = (value: MessageValueLayout): boolean =>
    value.shape === 'text' || (value.shape === 'list' && hasText(value.item));
  return fields.some(({ value }) => hasText(value));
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
    const widest = VISIBILITIES.find((visibility) => columns.some((column) => column.visibility === visibility));
    return {
      name,
      bit: 1 << index,
      visibility: widest ?? 'everyone',
      predictedByAll: PREDICTED_BY_ALL in fields,
      columns,
    };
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
