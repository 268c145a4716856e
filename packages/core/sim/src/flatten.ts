// From a schema to its layout.
import { type FieldSpec, PREDICTED_BY_ALL } from './fields.js';
import type {
  Column,
  ComponentLayout,
  Layout,
  MessageLayout,
  MessageValueLayout,
  Named,
  Visibility,
} from './layout.js';
import { type RowField, type RowLayout, type RowValueLayout, VISIBILITIES } from './layout.js';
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
  const options = specsOf(schema.options);
  const commands = messagesOf(schema.commands, bounds);
  const [arrival] = messagesOf({ arrival: schema.arrival ?? {} }, bounds);
  const serverCommands = messagesOf(schema.serverCommands, bounds);
  const isPrivate = commands.some(carriesText) || arrival.fields.length > 0 || serverCommands.length > 0;
  const layout = {
    hash: 0,
    stateHash: 0,
    minPlayers: players.min,
    maxPlayers: players.max,
    maxEntities,
    tickRate,
    sendRate: schema.sendRate ?? tickRate,
    bytesPerSecond,
    lockstep: lockstep && { delayMs: lockstep.delayMs },
    // Rounded down, so that no view goes back further than the author allowed, unless that is less than a tick.
    rewindTicks: schema.rewindMs ? Math.max(1, Math.floor((schema.rewindMs * tickRate) / 1000)) : 0,
    options: options
      .filter(([, spec]) => spec.kind !== 'text')
      .map(([name, spec]) => ({ name, ...scalarOf(spec, bounds) })),
    textOptions: options
      .filter(([, spec]) => spec.kind === 'text')
      .map(([name, { maxBytes, initial = '' }]) => ({ name, maxBytes: maxBytes!, initial: initial as string })),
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
  // With a spread, V8 would give each layout a hidden class of its own, and slow down all code that reads one.
  return Object.assign(layout, hashesOf(layout));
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

function carriesText({ fields }: Pick<MessageLayout, 'fields'>): boolean {
  const hasText = (value: MessageValueLayout): boolean =>
    value.shape === 'list'
      ? hasText(value.item)
      : value.shape === 'record'
        ? carriesText(value)
        : value.shape === 'text';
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
  const fields: RowField[] = [];
  let firstCell = 0;
  const place = (name: string, spec: FieldSpec, outer: number[], visibility: Visibility): RowValueLayout => {
    if (spec.kind === 'array') {
      return {
        shape: 'array',
        item: place(name, spec.item!, [...outer, spec.length!], visibility),
        length: spec.length!,
      };
    }
    if (spec.kind === 'record') {
      const inner = specsOf(spec.fields).map(([part, spec]) => ({
        name: part,
        value: place(`${name}.${part}`, spec, outer, visibility),
      }));
      return { shape: 'record', fields: inner };
    }
    const isText = spec.kind === 'text';
    const lengths = isText ? [...outer, spec.maxBytes!] : outer;
    const shape = isText ? 'text' : outer.length > 0 ? 'array' : 'scalar';
    const cellCount = lengths.reduce((product, length) => product * length, 1);
    const field = fields.length;
    fields.push({
      name,
      shape,
      cell: scalarOf(isText ? BYTE : spec, bounds),
      firstCell,
      cellCount,
      lengths,
      visibility,
    });
    firstCell += cellCount;
    return isText ? { shape: 'text', field, maxBytes: spec.maxBytes! } : { shape: 'scalar', field };
  };
  const members = specsOf(row).map(([name, spec]) => ({
    name,
    field: fields.length,
    value: place(name, spec, [], spec.visibility ?? 'everyone'),
  }));
  return { fields, members, cellCount: firstCell };
}

function messagesOf(kinds: Record<string, object> = {}, bounds: Bounds): MessageLayout[] {
  const valueOf = (spec: FieldSpec): MessageValueLayout => {
    if (spec.kind === 'text') return { shape: 'text', maxBytes: spec.maxBytes! };
    if (spec.kind === 'list') return { shape: 'list', item: valueOf(spec.item!), maxLength: spec.maxLength! };
    if (spec.kind === 'record') return { shape: 'record', fields: fieldsOf(spec.fields!) };
    return { shape: 'scalar', scalar: scalarOf(spec, bounds) };
  };
  const fieldsOf = (fields: object): Named<MessageValueLayout>[] =>
    specsOf(fields).map(([name, spec]) => ({ name, value: valueOf(spec) }));
  return Object.entries(kinds).map(([name, fields], index) => ({ name, index, fields: fieldsOf(fields) }));
}
