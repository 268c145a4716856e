import { digestBytes } from './digest.js';
import { SchemaError } from './errors.js';
import type { FieldSpec } from './fields.js';
import type {
  Column,
  ComponentLayout,
  Layout,
  MessageLayout,
  MessageValueLayout,
  NamedScalar,
  RowField,
  RowLayout,
  Visibility,
} from './layout.js';
import * as limits from './limits.js';
import { asSpec, type Bounds, compileScalar } from './scalars.js';
import { checkKeys, membersOf, wholeNumber } from './schema-checks.js';
import type { Schema } from './types.js';

const DEFAULT_TICK_RATE = 60;
const SETTINGS = [
  'players',
  'maxEntities',
  'tickRate',
  'sendRate',
  'bytesPerSecond',
  'lockstep',
  'rewindMs',
  'catalogue',
];
const SECTIONS = ['options', 'match', 'player', 'input', 'commands', 'components', 'events'];
const BYTE: FieldSpec = { kind: 'int', min: 0, max: 255 };

interface Context extends Bounds {
  readonly lockstep: Layout['lockstep'];
}

/** Checks a schema, or its JSON, and flattens it. A mistake throws a `SchemaError`. */
export function compileSchema(schema: Schema): Layout {
  checkKeys('schema', schema, [...SETTINGS, ...SECTIONS]);
  const settings = compileSettings(schema);
  const components = compileComponents(schema.components, settings);
  const layout = {
    ...settings,
    options: compileScalars('options', schema.options, settings),
    input: compileScalars('input', schema.input, settings),
    components,
    columns: components.flatMap((component) => component.columns),
    match: compileRow('match', schema.match, [], settings),
    player: compileRow('player', schema.player, ['player', 'name'], settings),
    commands: compileMessages('commands', schema.commands, ['type', 'player'], settings),
    events: compileMessages('events', schema.events, [], settings),
  };
  checkSizes(layout);
  if (layout.lockstep && (layout.input.length > 0 || layout.rewindTicks > 0)) {
    const path = layout.input.length > 0 ? 'input' : 'rewindMs';
    throw new SchemaError(path, 'cannot be used in lockstep, where only commands are sent');
  }
  return { hash: digestBytes(new TextEncoder().encode(JSON.stringify(layout))), ...layout };
}

function compileSettings(schema: Schema) {
  checkKeys('players', schema.players, ['min', 'max']);
  const maxPlayers = wholeNumber('players.max', schema.players.max, 1, limits.MAX_PLAYERS);
  const tickRate = wholeNumber('tickRate', schema.tickRate ?? DEFAULT_TICK_RATE, 1, limits.MAX_TICK_RATE);
  const { bytesPerSecond } = schema;
  const rewindMs = wholeNumber('rewindMs', schema.rewindMs ?? 0, 0, limits.MAX_REWIND_MS);
  if (schema.lockstep !== undefined) checkKeys('lockstep', schema.lockstep, ['delayMs']);
  return {
    minPlayers: wholeNumber('players.min', schema.players.min, 0, maxPlayers),
    maxPlayers,
    maxEntities: wholeNumber('maxEntities', schema.maxEntities, 0, limits.MAX_ENTITIES),
    tickRate,
    sendRate: wholeNumber('sendRate', schema.sendRate ?? tickRate, 1, tickRate),
    bytesPerSecond:
      bytesPerSecond === undefined
        ? undefined
        : wholeNumber('bytesPerSecond', bytesPerSecond, limits.MIN_BYTES_PER_SECOND, limits.MAX_BYTES_PER_SECOND),
    lockstep: schema.lockstep && {
      delayMs: wholeNumber('lockstep.delayMs', schema.lockstep.delayMs, 0, limits.MAX_LOCKSTEP_DELAY_MS),
    },
    // Rounded down, so that no view goes back further than the author allowed, unless that is less than a tick.
    rewindTicks: rewindMs && Math.max(1, Math.floor((rewindMs * tickRate) / 1000)),
  };
}

function visibilityOf(path: string, spec: FieldSpec, context: Context): Visibility {
  if (spec.visibility === undefined) return 'everyone';
  if (context.lockstep)
    throw new SchemaError(path, 'cannot be hidden in lockstep, where every client has the whole world');
  return spec.visibility === 'owner' ? 'owner' : 'server';
}

/** Ignoring a mark would show what its author meant to hide. */
function unmarkedSpec(path: string, value: unknown): FieldSpec {
  const spec = asSpec(path, value);
  if (spec.visibility === undefined) return spec;
  throw new SchemaError(path, 'ownerOnly and serverOnly are only for the fields of components, match and player');
}

function compileScalars(section: 'options' | 'input', fields: unknown, context: Context): NamedScalar[] {
  return membersOf(section, fields).map(({ name, path, value }) => ({
    name,
    ...compileScalar(path, unmarkedSpec(path, value), section, context),
  }));
}

function compileComponents(section: unknown, context: Context): ComponentLayout[] {
  let columnCount = 0;
  return membersOf('components', section).map((component, index) => {
    if (!/^\p{Lu}/u.test(component.name)) throw new SchemaError(component.path, 'must begin with a capital letter');
    if (index === limits.MAX_COMPONENTS) {
      throw new SchemaError(component.path, `is one more than the ${limits.MAX_COMPONENTS} components allowed`);
    }
    const columns = membersOf(component.path, component.value).map(({ name, path, value }): Column => {
      const spec = asSpec(path, value);
      const scalar = compileScalar(path, spec, 'components', context);
      return { name, ...scalar, index: columnCount++, visibility: visibilityOf(path, spec, context) };
    });
    const widest = (['everyone', 'owner', 'server'] as const).find((visibility) =>
      columns.some((column) => column.visibility === visibility),
    );
    return { name: component.name, bit: 1 << index, visibility: widest ?? 'everyone', columns };
  });
}

function fieldsOf(path: string, fields: unknown, reserved: readonly string[]): ReturnType<typeof membersOf> {
  const members = membersOf(path, fields);
  const taken = members.find(({ name }) => reserved.includes(name));
  if (taken) throw new SchemaError(taken.path, `needs another name: the engine adds "${taken.name}" itself`);
  return members;
}

function compileRow(section: string, row: unknown, reserved: readonly string[], context: Context): RowLayout {
  let cellCount = 0;
  const fields = fieldsOf(section, row, reserved).map(({ name, path, value }): RowField => {
    const spec = asSpec(path, value);
    const { shape, item, length } = cellsOf(path, spec);
    const cell = compileScalar(path, item, 'row', context);
    const firstCell = cellCount;
    cellCount += length;
    return { name, shape, cell, firstCell, cellCount: length, visibility: visibilityOf(path, spec, context) };
  });
  return { fields, cellCount };
}

function cellsOf(path: string, spec: FieldSpec): { shape: RowField['shape']; item: FieldSpec; length: number } {
  if (spec.kind === 'text') return { shape: 'text', item: BYTE, length: lengthOf(path, spec, 'maxBytes') };
  if (spec.kind !== 'array') return { shape: 'scalar', item: spec, length: 1 };
  return { shape: 'array', item: unmarkedSpec(`${path}.item`, spec.item), length: lengthOf(path, spec, 'length') };
}

function lengthOf(path: string, spec: FieldSpec, key: 'length' | 'maxLength' | 'maxBytes'): number {
  if (spec.initial !== undefined || spec.moving) {
    throw new SchemaError(path, `initially() and moving() take a number field, not ${spec.kind}()`);
  }
  return wholeNumber(`${path}.${key}`, spec[key], 1, limits.MAX_LENGTH);
}

function compileMessages(section: string, kinds: unknown, reserved: string[], context: Context): MessageLayout[] {
  return membersOf(section, kinds).map((message, index) => ({
    name: message.name,
    index,
    fields: fieldsOf(message.path, message.value, reserved).map(({ name, path, value }) => ({
      name,
      value: compileMessageValue(path, value, context),
    })),
  }));
}

function compileMessageValue(path: string, value: unknown, context: Context): MessageValueLayout {
  const spec = unmarkedSpec(path, value);
  if (spec.kind === 'text') return { shape: 'text', maxBytes: lengthOf(path, spec, 'maxBytes') };
  if (spec.kind !== 'list') return { shape: 'scalar', scalar: compileScalar(path, spec, 'message', context) };
  const item = compileMessageValue(`${path}.item`, spec.item, context);
  return { shape: 'list', item, maxLength: lengthOf(path, spec, 'maxLength') };
}

function checkSizes({ columns, input, match, player, maxPlayers }: Omit<Layout, 'hash'>): void {
  const atMost = (path: string, size: number, limit: number, what: string): void => {
    if (size > limit) throw new SchemaError(path, `${size} ${what} are more than the ${limit} allowed`);
  };
  const sent = columns.filter((column) => column.visibility !== 'server');
  const bits = sent.reduce((sum, column) => sum + 32 - Math.clz32(column.maxCode - column.minCode), 0);
  atMost('components', bits, limits.MAX_ENTITY_BITS, 'bits of fields that are sent');
  atMost('input', input.length, limits.MAX_INPUT_FIELDS, 'fields');
  const playerCells = player.cellCount * maxPlayers;
  const larger = match.cellCount > playerCells ? 'match' : 'player';
  atMost(larger, match.cellCount + playerCells, limits.MAX_CELLS, "cells in the match's and the players' rows");
}
