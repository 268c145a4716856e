// Turns one declared number into its range of codes.
import { SchemaError, show } from './errors.js';
import type { FieldSpec } from './fields.js';
import { type Scalar, toCode } from './layout.js';
import { wholeNumber } from './schema-checks.js';

const MIN_CODE = -0x8000_0000;
const MAX_CODE = 0x7fff_ffff;
const FINE_BITS = 8;
/** A bound such as 0.3, with a step of 0.1, is a whole number of codes only to within rounding. */
const CODE_TOLERANCE = 1e-4;
const KINDS = ['int', 'fixed', 'angle', 'flag', 'press', 'entityRef', 'playerRef', 'list', 'array', 'text'];

export type Section = 'options' | 'input' | 'components' | 'row' | 'message';

/** The highest value of each kind of reference. */
export interface Bounds {
  readonly maxEntities: number;
  readonly maxPlayers: number;
}

type Range = Pick<Scalar, 'minCode' | 'maxCode' | 'quantum' | 'fineBits'>;
const wholeRange = (minCode: number, maxCode: number): Range => ({ minCode, maxCode, quantum: 1, fineBits: 0 });

export function asSpec(path: string, value: unknown): FieldSpec {
  const spec = value as FieldSpec | undefined;
  if (spec && KINDS.includes(spec.kind)) return spec;
  throw new SchemaError(path, `must be a field, such as int(0, 9) or flag(), not ${show(value)}`);
}

export function compileScalar(path: string, spec: FieldSpec, section: Section, bounds: Bounds): Scalar {
  const { kind, initial } = spec;
  if (kind === 'list') throw new SchemaError(path, 'list() is only for commands and events');
  if (kind === 'array') throw new SchemaError(path, 'array() is only for a field of match or player');
  if (kind === 'text')
    throw new SchemaError(path, 'text() is only for a field of a command, an event, match or player');
  if (kind === 'press' && section !== 'input') throw new SchemaError(path, 'press() is only for input: use flag()');

  const isReference = kind === 'entityRef' || kind === 'playerRef';
  if (isReference && section === 'options') throw new SchemaError(path, `an option cannot be ${kind}()`);
  if (spec.moving && kind !== 'int' && kind !== 'fixed' && kind !== 'angle') {
    throw new SchemaError(path, `${kind}() cannot be moving`);
  }
  if (initial && (isReference || kind === 'press')) throw new SchemaError(path, `${kind}() always starts at 0`);

  // A moving field is often shared with an event that reports it, where the mark means nothing.
  const moving = spec.moving === true && section === 'components';
  const scalar = { kind, ...rangeOf(path, spec, bounds), initialCode: 0, moving };
  if (initial !== undefined && !allows(scalar, initial)) {
    throw new SchemaError(path, `its starting value must be ${describeRange(scalar)}, not ${show(initial)}`);
  }
  return { ...scalar, initialCode: toCode(scalar, initial ?? 0) };
}

function rangeOf(path: string, spec: FieldSpec, bounds: Bounds): Range {
  switch (spec.kind) {
    case 'int': {
      const min = wholeNumber(`${path}.min`, spec.min, MIN_CODE, MAX_CODE);
      return wholeRange(min, wholeNumber(`${path}.max`, spec.max, min, MAX_CODE));
    }
    case 'fixed':
      return fixedRange(path, spec);
    case 'angle':
      return { minCode: -32_768, maxCode: 32_767, quantum: Math.PI / 32_768, fineBits: 0 };
    case 'entityRef':
      return wholeRange(0, bounds.maxEntities);
    case 'playerRef':
      return wholeRange(0, bounds.maxPlayers);
    default:
      return wholeRange(0, 1);
  }
}

function fixedRange(path: string, spec: FieldSpec): Range {
  const [min, max, step] = (['min', 'max', 'step'] as const).map((key) => {
    const value = spec[key];
    if (typeof value === 'number' && Number.isFinite(value)) return value;
    throw new SchemaError(`${path}.${key}`, `must be a finite number, not ${show(value)}`);
  });
  if (step <= 0) throw new SchemaError(`${path}.step`, `must be above 0, not ${step}`);
  const quantum = step / (1 << FINE_BITS);
  const minCode = Math.ceil(min / quantum - CODE_TOLERANCE);
  const maxCode = Math.floor(max / quantum + CODE_TOLERANCE);
  if (!(minCode >= MIN_CODE && maxCode <= MAX_CODE)) {
    const steps = MAX_CODE >> FINE_BITS;
    throw new SchemaError(path, `reaches more than ${steps} steps from 0: use a larger step or a smaller range`);
  }
  if (minCode > maxCode) throw new SchemaError(path, `has no value from ${min} to ${max}`);
  return { minCode: minCode | 0, maxCode: maxCode | 0, quantum, fineBits: FINE_BITS };
}

/** Whether a field holds this value with no clamping, and no rounding to a whole number. */
export function allows(scalar: Scalar, value: unknown): value is number {
  if (typeof value !== 'number' || !Number.isFinite(value)) return false;
  if (scalar.kind === 'angle') return true;
  if (scalar.kind !== 'fixed') return Number.isInteger(value) && value >= scalar.minCode && value <= scalar.maxCode;
  // The declared ends may lie between two codes.
  const code = value / scalar.quantum;
  return code > scalar.minCode - 1 && code < scalar.maxCode + 1;
}

export function describeRange({ kind, minCode, maxCode, quantum }: Scalar): string {
  if (kind === 'angle') return 'an angle in radians';
  const [min, max] = [minCode, maxCode].map((code) => Number((code * quantum).toPrecision(12)));
  return `a ${kind === 'fixed' ? '' : 'whole '}number from ${min} to ${max}`;
}
