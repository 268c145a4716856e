// Finds the mistakes in a schema, and names the field of each.
import { SchemaError } from './errors.js';
import { checkField, type Context, type Place } from './field-checks.js';
import { DEFAULT_TICK_RATE, layoutOf } from './flatten.js';
import type { Layout } from './layout.js';
import * as limits from './limits.js';
import { checkKeys, checkWhole, membersOf } from './schema-checks.js';
import type { Schema } from './types.js';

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

/** Checks a schema, or its JSON, and flattens it. A mistake throws a `SchemaError`. */
export function compileSchema(schema: Schema): Layout {
  checkKeys('schema', schema, [...SETTINGS, ...SECTIONS]);
  checkSettings(schema);
  checkSections(schema);
  const layout = layoutOf(schema);
  checkSizes(layout);
  if (layout.lockstep && (layout.input.length > 0 || layout.rewindTicks > 0)) {
    const path = layout.input.length > 0 ? 'input' : 'rewindMs';
    throw new SchemaError(path, 'cannot be used in lockstep, where only commands are sent');
  }
  return layout;
}

function checkSettings(schema: Schema): void {
  const { players, bytesPerSecond, lockstep } = schema;
  const tickRate = schema.tickRate ?? DEFAULT_TICK_RATE;
  checkKeys('players', players, ['min', 'max']);
  checkWhole('players.max', players.max, 1, limits.MAX_PLAYERS);
  checkWhole('players.min', players.min, 0, players.max);
  checkWhole('maxEntities', schema.maxEntities, 0, limits.MAX_ENTITIES);
  checkWhole('tickRate', tickRate, 1, limits.MAX_TICK_RATE);
  checkWhole('sendRate', schema.sendRate ?? tickRate, 1, tickRate);
  checkWhole('rewindMs', schema.rewindMs ?? 0, 0, limits.MAX_REWIND_MS);
  if (bytesPerSecond !== undefined) {
    checkWhole('bytesPerSecond', bytesPerSecond, limits.MIN_BYTES_PER_SECOND, limits.MAX_BYTES_PER_SECOND);
  }
  if (lockstep !== undefined) {
    checkKeys('lockstep', lockstep, ['delayMs']);
    checkWhole('lockstep.delayMs', lockstep.delayMs, 0, limits.MAX_LOCKSTEP_DELAY_MS);
  }
}

function checkSections(schema: Schema): void {
  const { players, maxEntities, lockstep } = schema;
  const context: Context = { maxPlayers: players.max, maxEntities, lockstep: lockstep !== undefined };
  const checkFields = (section: string, fields: unknown, place: Place, reserved: readonly string[] = []): void => {
    for (const { name, path, value } of membersOf(section, fields)) {
      if (reserved.includes(name)) throw new SchemaError(path, `needs another name: the engine adds "${name}" itself`);
      checkField(path, value, place, context);
    }
  };

  membersOf('components', schema.components).forEach(({ name, path, value }, index) => {
    if (!/^\p{Lu}/u.test(name)) throw new SchemaError(path, 'must begin with a capital letter');
    if (index === limits.MAX_COMPONENTS) {
      throw new SchemaError(path, `is one more than the ${limits.MAX_COMPONENTS} components allowed`);
    }
    checkFields(path, value, 'component');
  });
  checkFields('options', schema.options, 'options');
  checkFields('input', schema.input, 'input');
  checkFields('match', schema.match, 'row');
  checkFields('player', schema.player, 'row', ['player', 'name']);
  for (const { path, value } of membersOf('commands', schema.commands))
    checkFields(path, value, 'message', ['type', 'player']);
  for (const { path, value } of membersOf('events', schema.events)) checkFields(path, value, 'message');
}

function checkSizes({ columns, input, match, player, maxPlayers }: Layout): void {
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
