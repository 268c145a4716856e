// Turns one declared number into its range of codes.
import type { FieldSpec } from './fields.js';
import { type Scalar, type ScalarKind, toCode } from './layout.js';
import type { Schema } from './types.js';

export const FINE_BITS = 8;
/** A bound such as 0.3, with a step of 0.1, is a whole number of codes only to within rounding. */
const CODE_TOLERANCE = 1e-4;

/** The highest value of each kind of reference. */
export interface Bounds {
  readonly maxEntities: number;
  readonly maxPlayers: number;
  readonly teamCount: number;
}

export function boundsOf({ players, maxEntities, teams }: Schema): Bounds {
  return { maxEntities, maxPlayers: players.max, teamCount: teams?.count ?? 0 };
}

type Range = [minCode: number, maxCode: number, quantum: number];

export function scalarOf(spec: FieldSpec, bounds: Bounds): Scalar {
  const kind = spec.kind as ScalarKind;
  const [minCode, maxCode, quantum] = rangeOf(spec, bounds);
  const fineBits = kind === 'fixed' ? FINE_BITS : 0;
  const scalar = { kind, minCode: minCode | 0, maxCode: maxCode | 0, quantum, fineBits, initialCode: 0, moving: false };
  return { ...scalar, initialCode: toCode(scalar, Number(spec.initial ?? 0)) };
}

export function rangeOf({ kind, min, max, step }: FieldSpec, bounds: Bounds): Range {
  switch (kind) {
    case 'int':
      return [min!, max!, 1];
    case 'fixed': {
      const quantum = step! / (1 << FINE_BITS);
      return [Math.ceil(min! / quantum - CODE_TOLERANCE), Math.floor(max! / quantum + CODE_TOLERANCE), quantum];
    }
    case 'angle':
      return [-32_768, 32_767, Math.PI / 32_768];
    case 'entityRef':
      return [0, bounds.maxEntities, 1];
    case 'playerRef':
      return [0, bounds.maxPlayers, 1];
    case 'teamRef':
      return [0, bounds.teamCount, 1];
    default:
      return [0, 1, 1];
  }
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
