import { SchemaError, show } from './errors.js';
import { PREDICTED_BY_ALL } from './fields.js';

const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

export function checkObject(path: string, value: unknown): asserts value is object {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new SchemaError(path, `must be an object, not ${show(value)}`);
  }
}

export function checkKeys(path: string, value: unknown, known: readonly string[]): void {
  checkObject(path, value);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new SchemaError(`${path}.${unknown}`, `is not one of ${known.join(', ')}`);
}

export function checkWhole(path: string, value: unknown, min: number, max: number): void {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return;
  throw new SchemaError(path, `must be a whole number from ${min} to ${max}, not ${show(value)}`);
}

export function checkOneOf(path: string, value: unknown, allowed: readonly unknown[]): void {
  if (value === undefined || allowed.includes(value)) return;
  throw new SchemaError(path, `must be ${allowed.map(show).join(' or ')}, not ${show(value)}`);
}

export const checkBoolean = (path: string, value: unknown): void => checkOneOf(path, value, [true, false]);

/** The members of a section that may be left out, each with its path. */
export function membersOf(path: string, section: unknown = {}): { name: string; path: string; value: unknown }[] {
  checkObject(path, section);
  return Object.entries(section).map(([name, value]) => {
    if (name === PREDICTED_BY_ALL) throw new SchemaError(path, 'predictedByAll is only for a component');
    if (!IDENTIFIER.test(name) || name in Object.prototype) {
      throw new SchemaError(`${path}.${name}`, 'is not a usable name: it must be an identifier that objects lack');
    }
    return { name, path: `${path}.${name}`, value };
  });
}
