// Finds the mistakes in one declared field.
import { SchemaError, show } from './errors.js';
import type { FieldSpec } from './fields.js';
import { isReference } from './layout.js';
import { MAX_LENGTH, MAX_OPTION_BYTES } from './limits.js';
import { allows, type Bounds, describeRange, FINE_BITS, rangeOf, scalarOf } from './scalars.js';
import { checkWhole, membersOf } from './schema-checks.js';
import { cutText } from './text.js';

const MIN_CODE = -0x8000_0000;
const MAX_CODE = 0x7fff_ffff;
const KINDS = [
  'int',
  'fixed',
  'angle',
  'flag',
  'press',
  'entityRef',
  'playerRef',
  'teamRef',
  'list',
  'array',
  'text',
  'record',
];

/** A `cell` is inside an array or a record of a row. */
export type Place = 'options' | 'input' | 'component' | 'row' | 'cell' | 'message';

export interface FieldContext extends Bounds {
  readonly lockstep: boolean;
}

export function checkField(path: string, value: unknown, place: Place, context: FieldContext): void {
  const spec = value as FieldSpec | undefined;
  if (!spec || !KINDS.includes(spec.kind)) {
    throw new SchemaError(path, `must be a field, such as int(0, 9) or flag(), not ${show(value)}`);
  }
  if (spec.visibility !== undefined) checkMark(path, spec, place, context);
  switch (spec.kind) {
    case 'list':
      if (place !== 'message')
        throw new SchemaError(path, 'list() is only for commands, events and reports: in match or player, use array()');
      checkField(`${path}.item`, spec.item, 'message', context);
      return checkLength(path, spec, 'maxLength');
    case 'array':
      if (place !== 'row' && place !== 'cell')
        throw new SchemaError(path, 'array() is only for match and player: in a command or an event, use list()');
      checkLength(path, spec, 'length');
      return checkField(`${path}.item`, spec.item, 'cell', context);
    case 'text':
      if (place === 'options') return checkTextOption(path, spec);
      if (place === 'component' || place === 'input') throw numbersOnly(path, spec);
      return checkLength(path, spec, 'maxBytes');
    case 'record':
      return checkRecord(path, spec, place, context);
    default:
      return checkScalar(path, spec, place, context);
  }
}

/** Ignoring a mark would show what its author meant to hide. */
function checkMark(path: string, { visibility }: FieldSpec, place: Place, { lockstep, teamCount }: FieldContext): void {
  if (place === 'input' && visibility === 'server') {
    throw new SchemaError(path, 'an input cannot be serverOnly, since its player has it: use ownerOnly');
  }
  if (place === 'cell') throw new SchemaError(path, 'cannot be hidden on its own: mark the whole array or record');
  if (!['component', 'row', 'input'].includes(place) || !['team', 'owner', 'server'].includes(visibility!)) {
    throw new SchemaError(
      path,
      'ownerOnly, teamOnly and serverOnly are only for the fields of components, match, player and input',
    );
  }
  if (visibility === 'team' && teamCount === 0) throw new SchemaError(path, 'teamOnly needs `teams` in the schema');
  if (lockstep) throw new SchemaError(path, 'cannot be hidden in lockstep, where every client has the whole world');
}

const numbersOnly = (path: string, { kind }: FieldSpec): SchemaError =>
  new SchemaError(
    path,
    `a component or an input holds only numbers: put ${kind}() in match, player, a command or an event`,
  );

function checkRecord(path: string, spec: FieldSpec, place: Place, context: FieldContext): void {
  if (place === 'component' || place === 'input') throw numbersOnly(path, spec);
  if (place === 'options') throw new SchemaError(path, 'an option is a number or a text, not record()');
  checkUnmarked(path, spec);
  const members = membersOf(path, spec.fields);
  if (members.length === 0) throw new SchemaError(path, 'record() needs at least one field');
  for (const member of members) checkField(member.path, member.value, place === 'message' ? place : 'cell', context);
}

function checkTextOption(path: string, { maxBytes, initial = '' }: FieldSpec): void {
  checkWhole(`${path}.maxBytes`, maxBytes, 1, MAX_OPTION_BYTES);
  if (typeof initial !== 'string' || cutText(initial, maxBytes!) !== initial) {
    throw new SchemaError(path, `its default must be a text of at most ${maxBytes} bytes, not ${show(initial)}`);
  }
}

function checkUnmarked(path: string, spec: FieldSpec): void {
  if (spec.initial !== undefined || spec.moving) {
    throw new SchemaError(path, `initially() and moving() take a number field, not ${spec.kind}()`);
  }
}

function checkLength(path: string, spec: FieldSpec, key: 'length' | 'maxLength' | 'maxBytes'): void {
  checkUnmarked(path, spec);
  checkWhole(`${path}.${key}`, spec[key], 1, MAX_LENGTH);
}

function checkScalar(path: string, spec: FieldSpec, place: Place, bounds: Bounds): void {
  const { kind, initial } = spec;
  if (kind === 'teamRef' && bounds.teamCount === 0)
    throw new SchemaError(path, 'teamRef() needs `teams` in the schema');
  if (kind === 'press' && place !== 'input') throw new SchemaError(path, 'press() is only for input: use flag()');
  if (isReference(spec) && place === 'options') throw new SchemaError(path, `an option cannot be ${kind}()`);
  if (spec.moving && kind !== 'int' && kind !== 'fixed' && kind !== 'angle') {
    throw new SchemaError(path, `${kind}() cannot be moving`);
  }
  if (initial && (isReference(spec) || kind === 'press')) throw new SchemaError(path, `${kind}() always starts at 0`);

  if (kind === 'int') {
    checkWhole(`${path}.min`, spec.min, MIN_CODE, MAX_CODE);
    checkWhole(`${path}.max`, spec.max, spec.min!, MAX_CODE);
  }
  if (kind === 'fixed') checkFixedRange(path, spec, bounds);
  if (initial === undefined) return;
  const scalar = scalarOf({ ...spec, initial: 0 }, bounds);
  if (!allows(scalar, initial)) {
    throw new SchemaError(path, `its starting value must be ${describeRange(scalar)}, not ${show(initial)}`);
  }
}

function checkFixedRange(path: string, spec: FieldSpec, bounds: Bounds): void {
  for (const key of ['min', 'max', 'step'] as const) {
    if (!Number.isFinite(spec[key])) {
      throw new SchemaError(`${path}.${key}`, `must be a finite number, not ${show(spec[key])}`);
    }
  }
  if (spec.step! <= 0) throw new SchemaError(`${path}.step`, `must be above 0, not ${spec.step}`);
  const [minCode, maxCode] = rangeOf(spec, bounds);
  if (!(minCode >= MIN_CODE && maxCode <= MAX_CODE)) {
    const steps = MAX_CODE >> FINE_BITS;
    throw new SchemaError(path, `reaches more than ${steps} steps from 0: use a larger step or a smaller range`);
  }
  if (minCode > maxCode) throw new SchemaError(path, `has no value from ${spec.min} to ${spec.max}`);
}
