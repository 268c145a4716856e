// Brings values from outside the world, and values that leave it, into what their fields allow.
import { show, ValueError } from './errors.js';
import { fromCode, toCode } from './layout.js';
import type {
  Layout,
  MessageLayout,
  MessageValueLayout,
  MessageValues,
  OptionValues,
  Scalar,
  Value,
} from './layout.js';
import { allows, describeRange } from './scalars.js';
import { cutText } from './text.js';

/** Every option, in natural units, with defaults for those left out. Throws a `ValueError` that names a bad one. */
export function resolveOptions(layout: Layout, given: Readonly<Record<string, unknown>> = {}): Record<string, number> {
  for (const name in given) findNamed(layout.options, name, 'this game has no option');
  const options: Record<string, number> = {};
  for (const option of layout.options) {
    const value = numberFromBoolean(given[option.name]) ?? fromCode(option, option.initialCode);
    if (!allows(option, value)) {
      throw new ValueError(`option "${option.name}" must be ${describeRange(option)}, not ${show(value)}`);
    }
    options[option.name] = fromCode(option, toCode(option, value));
  }
  return options;
}

/** How many teams a room with these options has, or 0. */
export function teamCountOf(layout: Layout, options: OptionValues): number {
  const { count = 0, option } = layout.teams ?? {};
  return option === undefined || resolveOptions(layout, options)[option] ? count : 0;
}

/**
 * A copy of a command's or an event's values, as its receiver will get them: rounded, clamped, cut to length, and with
 * starting values for what is missing. Throws a `ValueError` for a NaN, a wrong type or an unknown field.
 */
export function normalizeValues(message: MessageLayout, given: Readonly<Record<string, unknown>> = {}): MessageValues {
  if (typeof given !== 'object' || given === null) {
    throw new ValueError(`"${message.name}" takes an object, not ${show(given)}`);
  }
  const refusal = `"${message.name}" has no field`;
  for (const name in given) findNamed(message.fields, name, refusal);
  const values: MessageValues = {};
  for (const { name, value } of message.fields) values[name] = normalize(value, given[name], message.name, name);
  return values;
}

function normalize(layout: MessageValueLayout, given: unknown, message: string, field: string): Value {
  if (layout.shape === 'scalar') {
    const { scalar } = layout;
    if (given === undefined) return fromCode(scalar, scalar.initialCode);
    const value = numberFromBoolean(given);
    if (typeof value === 'number' && !Number.isNaN(value)) return fromCode(scalar, toCode(scalar, value));
  } else if (layout.shape === 'text') {
    if (given === undefined) return '';
    if (typeof given === 'string') return cutText(given, layout.maxBytes);
  } else {
    if (given === undefined) return [];
    if (Array.isArray(given) || given instanceof Float64Array) {
      return Array.from(given.slice(0, layout.maxLength), (item) => normalize(layout.item, item, message, field));
    }
  }
  const expected = layout.shape === 'scalar' ? 'number' : layout.shape;
  throw new ValueError(`${message}.${field} must be a ${expected}, not ${show(given)}`);
}

const numberFromBoolean = (value: unknown): unknown => (typeof value === 'boolean' ? Number(value) : value);

/** Throws a `ValueError` that begins with `refusal` and lists the names that there are. */
export function findNamed<T extends { readonly name: string }>(known: readonly T[], name: string, refusal: string): T {
  for (const candidate of known) if (candidate.name === name) return candidate;
  throw new ValueError(`${refusal} ${show(name)}; it has ${known.map(({ name }) => name).join(', ') || 'none'}`);
}

export type ReferenceKind = 'entityRef' | 'playerRef';

/** A copy of the values with each entity in them replaced. */
export const mapEntities = (
  message: MessageLayout,
  values: MessageValues,
  replace: (entity: number) => number,
): MessageValues =>
  mapReferences(message, values, (reference, kind) => (kind === 'entityRef' ? replace(reference) : reference));

/** A copy of the values with each reference that is not 0 replaced, in the order in which they are sent. */
export function mapReferences(
  message: MessageLayout,
  values: MessageValues,
  replace: (reference: number, kind: ReferenceKind) => number,
): MessageValues {
  return mapScalars(message, values, ({ kind }, value) =>
    (kind === 'entityRef' || kind === 'playerRef') && value !== 0 ? replace(value, kind) : value,
  );
}

/** A copy of the values with each number in them replaced, in the order in which they are sent. */
export function mapScalars(
  message: MessageLayout,
  values: MessageValues,
  replace: (scalar: Scalar, value: number) => number,
): MessageValues {
  const map = (layout: MessageValueLayout, value: Value): Value => {
    if (layout.shape === 'list') return (value as readonly Value[]).map((item) => map(layout.item, item));
    return layout.shape === 'scalar' ? replace(layout.scalar, value as number) : value;
  };
  return Object.fromEntries(message.fields.map(({ name, value }) => [name, map(value, values[name])]));
}
