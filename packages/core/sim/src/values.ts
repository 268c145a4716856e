// Brings values from outside the world, and values that leave it, into what their fields allow.
import { show, ValueError } from './errors.js';
import { fromCode, toCode } from './layout.js';
import type { MessageLayout, MessageValueLayout, MessageValues, Named, Scalar, Value } from './layout.js';
import { allows, describeRange } from './scalars.js';
import { cutText } from './text.js';

/**
 * A copy of a command's or an event's values, as its receiver will get them: rounded, clamped, cut to length, and with
 * starting values for what is missing. Throws a `ValueError` for a NaN, a wrong type or an unknown field.
 */
export function normalizeValues(message: MessageLayout, given: Readonly<Record<string, unknown>> = {}): MessageValues {
  return normalizeFields(message.fields, given, message.name, false);
}

/**
 * As `normalizeValues`, for what a back end sends: a value that would be clamped or cut is refused, by its name. A
 * `playerRef` may be any id, and is left for the room to turn into a seat.
 */
export function checkValues(message: MessageLayout, given: unknown = {}): MessageValues {
  return normalizeFields(message.fields, given, message.name, true);
}

function normalizeFields(
  fields: readonly Named<MessageValueLayout>[],
  given: unknown,
  path: string,
  isStrict: boolean,
): MessageValues {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new ValueError(`"${path}" takes an object, not ${show(given)}`);
  }
  const refusal = `"${path}" has no field`;
  for (const name in given) findNamed(fields, name, refusal);
  const values: MessageValues = {};
  for (const { name, value } of fields)
    values[name] = normalize(value, (given as MessageValues)[name], path, name, isStrict);
  return values;
}

/** The path comes in two parts, since events are many and it is seldom needed. */
function normalize(layout: MessageValueLayout, given: unknown, parent: string, name: string, isStrict: boolean): Value {
  let expected: string;
  if (layout.shape === 'record') {
    return normalizeFields(layout.fields, given === undefined ? {} : given, `${parent}.${name}`, isStrict);
  } else if (layout.shape === 'scalar') {
    const { scalar } = layout;
    if (given === undefined) return fromCode(scalar, scalar.initialCode);
    const value = numberFromBoolean(given);
    const isId = isStrict && scalar.kind === 'playerRef';
    if (isId && Number.isSafeInteger(value) && (value as number) >= 0) return value as number;
    if (isStrict ? allows(scalar, value) : typeof value === 'number' && !Number.isNaN(value)) {
      return fromCode(scalar, toCode(scalar, value as number));
    }
    expected = isId ? "a member's id" : isStrict ? describeRange(scalar) : 'a number';
  } else if (layout.shape === 'text') {
    if (given === undefined) return '';
    const text = typeof given === 'string' && cutText(given, layout.maxBytes);
    if (text !== false && (!isStrict || text === given)) return text;
    expected = isStrict ? `a text of at most ${layout.maxBytes} bytes` : 'a text';
  } else {
    if (given === undefined) return [];
    if ((Array.isArray(given) || given instanceof Float64Array) && !(isStrict && given.length > layout.maxLength)) {
      return Array.from(given.slice(0, layout.maxLength), (item) =>
        normalize(layout.item, item, parent, name, isStrict),
      );
    }
    expected = isStrict ? `a list of at most ${layout.maxLength} items` : 'a list';
  }
  throw new ValueError(`${parent}.${name} must be ${expected}, not ${show(given)}`);
}

export const numberFromBoolean = (value: unknown): unknown => (typeof value === 'boolean' ? Number(value) : value);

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
    if (layout.shape === 'record') return mapAll(layout.fields, value as MessageValues);
    return layout.shape === 'scalar' ? replace(layout.scalar, value as number) : value;
  };
  const mapAll = (fields: MessageLayout['fields'], given: MessageValues): MessageValues =>
    Object.fromEntries(fields.map(({ name, value }) => [name, map(value, given[name])]));
  return mapAll(message.fields, values);
}
