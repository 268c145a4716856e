// Checks a client's input and commands against the schema, so that a mistake throws where it is made.
import { findNamed, normalizeValues, toCode, ValueError } from '#core/sim';
import type { Layout, MessageValueLayout, MessageValues } from '#core/sim';

/** Fills `codes`. A number out of range is clamped, as it would be in the world. */
export function encodeInput(
  { input: fields }: Layout,
  input: Readonly<Record<string, unknown>>,
  codes: Int32Array,
): void {
  for (const name in input) findNamed(fields, name, 'this game has no input');
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index];
    const value = input[field.name];
    if (value === undefined) codes[index] = field.initialCode;
    else if (typeof value === 'boolean' || (typeof value === 'number' && !Number.isNaN(value)))
      codes[index] = toCode(field, Number(value));
    else throw new ValueError(`input "${field.name}" must be a number or a boolean, not ${String(value)}`);
  }
}

/** A command's type and its values as the room will get them. */
export function prepareCommand(
  { commands }: Layout,
  name: string,
  given?: Readonly<Record<string, unknown>>,
): [number, MessageValues] {
  const command = findNamed(commands, name, 'this game has no command');
  const values = normalizeValues(command, given);
  for (const field of command.fields) refuseExcess(field.value, given?.[field.name], `${name}.${field.name}`);
  return [command.index, values];
}

/** A whole number is usually a choice, and a list a selection: clamping or cutting would change the command. */
function refuseExcess(layout: MessageValueLayout, given: unknown, path: string): void {
  if (layout.shape === 'list' && Array.isArray(given)) {
    if (given.length > layout.maxLength)
      throw new ValueError(`${path} holds at most ${layout.maxLength} items, not ${given.length}`);
    for (const item of given) refuseExcess(layout.item, item, path);
  } else if (layout.shape === 'record' && given) {
    for (const { name, value } of layout.fields) refuseExcess(value, (given as MessageValues)[name], `${path}.${name}`);
  } else if (layout.shape === 'scalar' && typeof given === 'number') {
    const { kind, minCode, maxCode } = layout.scalar;
    if (kind === 'fixed' || kind === 'angle') return;
    const rounded = Math.round(given);
    if (rounded < minCode || rounded > maxCode)
      throw new ValueError(`${path} must be from ${minCode} to ${maxCode}, not ${given}`);
  }
}
