/** A mistake in a game's schema, or in the shape of its rules. */
export class SchemaError extends Error {
  override readonly name = 'SchemaError';

  constructor(
    /** The path of what is wrong, such as `components.Position.x`. */
    readonly field: string,
    problem: string,
  ) {
    super(`${field}: ${problem}`);
  }
}

/** An option, or a value in a command or an event, that the schema does not allow. */
export class ValueError extends Error {
  override readonly name = 'ValueError';
}

/** The rules threw or left a NaN. The world is half-way through a tick, and of no use until it is restored. */
export class RulesFault extends Error {
  override readonly name = 'RulesFault';

  constructor(
    readonly tick: number,
    /** The system or hook that was running. */
    readonly system: string,
    cause: unknown,
  ) {
    super(`${system}, on tick ${tick}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }
}

/** The cause of a `RulesFault` when a field held NaN at the end of a tick. */
export class NaNError extends Error {}

/** Bytes that are not a save of this game's world. */
export class SaveError extends Error {
  override readonly name = 'SaveError';
}

/** A saved world that cannot be carried over to another schema. Its message names the field. */
export class MigrationError extends Error {
  override readonly name = 'MigrationError';
}

/** A value as an error message shows it. */
export function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}
