// What a program asks of its session, checked against the schema so that a slip is named where it is made.
import { toCode, ValueError } from '#sim';
import type { Layout, MessageLayout } from '#sim';

const namesOf = (named: readonly { readonly name: string }[]): string =>
  named.map(({ name }) => name).join(', ') || 'none';

/** Fills `codes`. A number out of range is clamped, as it would be in the world. */
export function encodeInput(
  { input: fields }: Layout,
  input: Readonly<Record<string, unknown>>,
  codes: Int32Array,
): void {
  for (const name in input) {
    if (!fields.some((field) => field.name === name))
      throw new ValueError(`this game has no input "${name}"; it has ${namesOf(fields)}`);
  }
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index];
    const value = input[field.name];
    if (value === undefined) codes[index] = field.initialCode;
    else if (typeof value === 'boolean' || (typeof value === 'number' && !Number.isNaN(value)))
      codes[index] = toCode(field, Number(value));
    else throw new ValueError(`input "${field.name}" must be a number or a boolean, not ${String(value)}`);
  }
}

export function findCommand({ commands }: Layout, name: string): MessageLayout {
  const command = commands.find((candidate) => candidate.name === name);
  if (!command) throw new ValueError(`this game has no command "${name}"; it has ${namesOf(commands)}`);
  return command;
}
