// A room's options: checked as its creator gives them, and kept in the world as codes.
import { show, ValueError } from './errors.js';
import { fromCode, type Layout, type OptionValues, toCode } from './layout.js';
import { allows, describeRange } from './scalars.js';
import type { WorldState } from './state.js';
import { cutText, encodeText, textOfCells } from './text.js';
import { findNamed, numberFromBoolean } from './values.js';

/** Every option, in natural units, with defaults for those left out. Throws a `ValueError` that names a bad one. */
export function resolveOptions(layout: Layout, given: Readonly<Record<string, unknown>> = {}): OptionValues {
  for (const name in given) findNamed([...layout.options, ...layout.textOptions], name, 'this game has no option');
  const options: Record<string, number | string> = {};
  for (const option of layout.options) {
    const value = numberFromBoolean(given[option.name]) ?? fromCode(option, option.initialCode);
    if (!allows(option, value)) {
      throw new ValueError(`option "${option.name}" must be ${describeRange(option)}, not ${show(value)}`);
    }
    options[option.name] = fromCode(option, toCode(option, value));
  }
  for (const { name, maxBytes, initial } of layout.textOptions) {
    const value = given[name] ?? initial;
    if (typeof value !== 'string' || value.includes('\0') || cutText(value, maxBytes) !== value) {
      throw new ValueError(`option "${name}" must be a text of at most ${maxBytes} bytes, not ${show(value)}`);
    }
    options[name] = value;
  }
  return options;
}

/** Options that were chosen under another schema, brought within this one as a migration brings them. */
export function carryOptions(layout: Layout, chosen: OptionValues): OptionValues {
  const carried: Record<string, number | string> = {};
  for (const option of layout.options) {
    const value = chosen[option.name];
    if (typeof value === 'number') carried[option.name] = fromCode(option, toCode(option, value));
  }
  for (const { name, maxBytes } of layout.textOptions) {
    const value = chosen[name];
    if (typeof value === 'string') carried[name] = cutText(value, maxBytes);
  }
  return resolveOptions(layout, carried);
}

/** How many teams a room with these options has, or 0. */
export function teamCountOf(layout: Layout, options: OptionValues): number {
  const { count = 0, option } = layout.teams ?? {};
  return option === undefined || resolveOptions(layout, options)[option] ? count : 0;
}

/** Throws as `resolveOptions` does. */
export function writeOptions({ layout, optionCodes }: WorldState, given: OptionValues | undefined): void {
  const options = resolveOptions(layout, given);
  optionCodes.fill(0).set(layout.options.map((option) => toCode(option, options[option.name] as number)));
  let first = layout.options.length;
  for (const { name, maxBytes } of layout.textOptions) {
    optionCodes.set(encodeText(options[name] as string, maxBytes), first);
    first += maxBytes;
  }
}

export function readOptions({ layout, optionCodes }: WorldState): OptionValues {
  const options: Record<string, number | string> = {};
  layout.options.forEach((option, index) => (options[option.name] = fromCode(option, optionCodes[index])));
  let first = layout.options.length;
  for (const { name, maxBytes } of layout.textOptions)
    options[name] = textOfCells(optionCodes.subarray(first, (first += maxBytes)));
  return options;
}
