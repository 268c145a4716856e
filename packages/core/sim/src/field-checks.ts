// Finds the mistakes in one declared field.
import { SchemaError, show } from './errors.js';
import type { FieldSpec } from './fields.js';
import { isReference } from './layout.js';
import { MAX_LENGTH } from './limits.js';
import { allows, type Bounds, describeRange, FINE_BITS, rangeOf, scalarOf } from './scalars.js';
import { checkWhole } from './schema-checks.js';

const MIN_CODE = -0x8000_0000;
const MAX_CODE = 0x7fff_ffff;
const KINDS = ['int', 'fixed', 'angle', 'flag', 'press', 'entityRef', 'playerRef', 'teamRef', 'list', 'array', 'text'];

/** A `cell` is an item of an array. */
export type Place = 'options' | 'input' | 'component' | 'row' | 'cell' | 'message';

export interface Context extends Bounds {
  readonly lockstep: boolean;
}

export function checkField(path: string, value: unknown, place: Place, context: Context): void {
  const spec = value as FieldSpec | undefined;
  if (!spec || !KINDS.includes(spec.kind)) {
    throw new SchemaError(path, `must be a field, such as int(0, 9) or flag(), not ${show(value)}`);
  }
  if (spec.visibility !== undefined) checkMark(path, spec, place, context);
  switch (spec.kind) {
    case 'list':
      if (place !== 'message') throw new SchemaError(path, 'list() is only for commands and events');
      checkField(`${path}.item`, spec.item, 'message', context);
      return checkLength(path, spec, 'maxLength');
    case 'array':
      if (place !== 'row') throw new SchemaError(path, 'array() is only for a field of match or player');
      checkLength(path, spec, 'length');
      return checkField(`${path}.item`, spec.item, 'cell', context);
    case 'text':
      if (place === 'row' || place === 'message') return checkLength(path, spec, 'maxBytes');
      throw new SchemaError(path, 'text() is only for a field of a command, an event, match or player');
    default:
      return checkScalar(path, spec, place, context);
  }
}

/** Ignoring a mark would show what its author meant to hide. */
function checkMark(path: string, { visibility }: FieldSpec, place: Place, { lockstep, teamCount }: Context): void {
  if (place === 'input' && visibility === 'server') {
    throw new SchemaError(path, 'an input cannot be serverOnly, since its player has it: use ownerOnly');
  }
  if (!['component', 'row', 'input'].includes(place) || !['team', 'owner', 'server'].includes(visibility!)) {
    throw new SchemaError(
      path,
      'ownerOnly, teamOnly and serverOnly are only for the fields of components, match, player and input',
    );
  }
  if (visibility === 'team' && teamCount === 0) throw new SchemaError(path, 'teamOnly needs `teams` in the schema');
  if (lockstep) throw new SchemaError(path, 'cannot be hidden in lockstep, where every client has the whole world');
}

function checkLength(path: string, spec: FieldSpec, key: 'length' | 'maxLength' | 'maxBytes'): void {
  if (spec.initial !== undefined || spec.moving) {
    throw new SchemaError(path, `initially() and moving() take a number field, not ${spec.kind}()`);
  }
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
