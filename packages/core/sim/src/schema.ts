// Finds the mistakes in a schema, and names the field of each.
import { SchemaError, show, ValueError } from './errors.js';
import { checkField, type FieldContext, type Place } from './field-checks.js';
import { PREDICTED_BY_ALL } from './fields.js';
import { DEFAULT_TICK_RATE, layoutOf } from './flatten.js';
import { type Layout, REPLAY_POLICIES } from './layout.js';
import * as limits from './limits.js';
import { boundsOf } from './scalars.js';
import { checkBoolean, checkKeys, checkObject, checkOneOf, checkWhole, membersOf } from './schema-checks.js';
import type { Schema } from './types.js';
import { resolveOptions, teamCountOf } from './options.js';

const SETTINGS = [
  'players',
  'maxEntities',
  'tickRate',
  'sendRate',
  'bytesPerSecond',
  'lockstep',
  'rewindMs',
  'catalogue',
  'teams',
  'bots',
  'queues',
  'chat',
  'replays',
  'persistent',
  'shareInputs',
];
const SECTIONS = [
  'options',
  'match',
  'player',
  'input',
  'commands',
  'components',
  'events',
  'arrival',
  'serverCommands',
  'reports',
];
const QUEUE_NAME = /^[\p{L}\p{N}_-]{1,32}$/u;

/** Checks a schema, or its JSON, and flattens it. A mistake throws a `SchemaError`. */
export function compileSchema(schema: Schema): Layout {
  checkKeys('schema', schema, [...SETTINGS, ...SECTIONS]);
  checkSettings(schema);
  checkSeating(schema);
  checkSections(schema);
  const layout = layoutOf(schema);
  checkSizes(layout);
  checkAgainstOptions(layout);
  if (layout.lockstep) checkLockstep(layout);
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
  for (const name of ['chat', 'persistent', 'shareInputs'] as const) checkBoolean(name, schema[name]);
  checkOneOf('replays', schema.replays, REPLAY_POLICIES);
}

function checkSeating({ players, teams, bots, queues = {} }: Schema): void {
  if (teams !== undefined) {
    checkKeys('teams', teams, ['count', 'names', 'option']);
    if (players.max < 2) throw new SchemaError('teams', 'need a players.max of at least 2');
    checkWhole('teams.count', teams.count, 2, players.max);
    if (teams.names !== undefined) checkTeamNames(teams.names, teams.count);
  }
  if (bots !== undefined) {
    checkKeys('bots', bots, ['fillTo', 'takeOver']);
    checkWhole('bots.fillTo', bots.fillTo ?? 0, 0, players.max);
    checkBoolean('bots.takeOver', bots.takeOver);
  }
  checkObject('queues', queues);
  for (const [name, queue] of Object.entries(queues)) {
    const path = `queues.${name}`;
    if (!QUEUE_NAME.test(name))
      throw new SchemaError(path, 'is not a usable name: use up to 32 letters, digits, _ and -');
    checkKeys(path, queue, ['players', 'rated', 'options', 'botsAfterMs']);
    checkBoolean(`${path}.rated`, queue.rated);
    checkWhole(`${path}.players`, queue.players, Math.max(1, players.min), players.max);
    if (queue.rated && queue.players < 2) throw new SchemaError(`${path}.rated`, 'needs at least 2 players');
    checkObject(`${path}.options`, queue.options ?? {});
    checkWhole(`${path}.botsAfterMs`, queue.botsAfterMs ?? 0, 0, limits.MAX_BOTS_AFTER_MS);
  }
}

function checkTeamNames(names: unknown, count: number): void {
  if (!Array.isArray(names) || names.length !== count || new Set(names).size !== count) {
    throw new SchemaError('teams.names', `must be a list of ${count} different names`);
  }
  names.forEach((name, index) => {
    if (typeof name === 'string' && name.trim() !== '' && name.length <= limits.MAX_TEAM_NAME_LENGTH) return;
    const wanted = `a text of 1 to ${limits.MAX_TEAM_NAME_LENGTH} characters`;
    throw new SchemaError(`teams.names[${index}]`, `must be ${wanted}, not ${show(name)}`);
  });
}

function checkAgainstOptions(layout: Layout): void {
  const option = layout.teams?.option;
  if (option !== undefined && !layout.options.some(({ name, kind }) => name === option && kind === 'flag')) {
    throw new SchemaError('teams.option', `must name a flag() in options, not ${show(option)}`);
  }
  for (const { name, players, options } of layout.queues) {
    try {
      resolveOptions(layout, options);
    } catch (error) {
      throw error instanceof ValueError ? new SchemaError(`queues.${name}.options`, error.message) : error;
    }
    const teams = teamCountOf(layout, options);
    if (teams > 0 && players % teams !== 0) {
      throw new SchemaError(`queues.${name}.players`, `must make ${teams} even teams, which ${players} do not`);
    }
  }
}

function checkLockstep(layout: Layout): void {
  const refuse = (path: string, isUsed: boolean, reason: string): void => {
    if (isUsed) throw new SchemaError(path, `cannot be used in lockstep, where ${reason}`);
  };
  const shared = layout.components.find((component) => component.predictedByAll);
  refuse('input', layout.input.length > 0, 'only commands are sent');
  refuse('rewindMs', layout.rewindTicks > 0, 'only commands are sent');
  refuse('shareInputs', layout.shareInputs, 'only commands are sent');
  refuse(`components.${shared?.name}`, shared !== undefined, 'nothing is predicted');
  refuse('arrival', layout.arrival.fields.length > 0, "every client would read every player's");
  refuse('persistent', layout.persistent, 'a match cannot outlive its build');
}

function checkSections(schema: Schema): void {
  const context: FieldContext = { ...boundsOf(schema), lockstep: schema.lockstep !== undefined };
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
    checkObject(path, value);
    const fields = Object.entries(value).filter(([name]) => name !== PREDICTED_BY_ALL);
    checkFields(path, Object.fromEntries(fields), 'component');
  });
  checkFields('options', schema.options, 'options');
  checkFields('input', schema.input, 'input');
  checkFields('match', schema.match, 'row');
  checkFields('player', schema.player, 'row', [
    'player',
    'name',
    ...(schema.teams ? ['team'] : []),
    ...(schema.bots ? ['bot'] : []),
  ]);
  for (const { path, value } of membersOf('commands', schema.commands))
    checkFields(path, value, 'message', ['type', 'player']);
  for (const { path, value } of membersOf('events', schema.events)) checkFields(path, value, 'message');
  checkFields('arrival', schema.arrival, 'message');
  for (const { path, value } of membersOf('serverCommands', schema.serverCommands))
    checkFields(path, value, 'message', ['type']);
  for (const { path, value } of membersOf('reports', schema.reports)) checkFields(path, value, 'message');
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
