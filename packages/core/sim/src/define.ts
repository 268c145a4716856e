import { SchemaError, show } from './errors.js';
import { compileSchema } from './schema.js';
import { checkKeys } from './schema-checks.js';
import type { Game, Rules, Schema, System, WorldOf } from './types.js';

type Checked<S extends Schema> = Record<Exclude<keyof S, keyof Schema>, never> & {
  components: Record<Exclude<keyof S['components'], Capitalize<string>>, never>;
};

/** Checks a schema, and keeps its exact type. */
export function defineSchema<const S extends Schema>(schema: S & Checked<S>): S {
  checkSchema(schema);
  return schema;
}

export function defineGame<S extends Schema, A = unknown>(schema: S, rules: Rules<NoInfer<S>, A>): Game<S> {
  checkSchema(schema);
  const hooks = ['start', 'join', 'leave', 'interest', 'chat', 'migrate'] as const;
  checkKeys('rules', rules, [...hooks, 'prepare', 'attachment', 'systems']);
  if (rules.prepare !== undefined && typeof rules.prepare !== 'function') {
    throw new SchemaError('rules.prepare', `must be a function, not ${show(rules.prepare)}`);
  }
  if (rules.attachment !== undefined) checkAttachment(rules.attachment);
  for (const hook of hooks) if (rules[hook] !== undefined) checkFunction(`rules.${hook}`, rules[hook]);
  if (!Array.isArray(rules.systems)) throw new SchemaError('rules.systems', 'must be a list of functions');
  rules.systems.forEach((system, index) => checkFunction(`rules.systems[${index}]`, system));
  if (schema.lockstep && rules.interest) {
    throw new SchemaError('rules.interest', 'cannot be used in lockstep, where every client has the whole world');
  }
  if (schema.lockstep && rules.attachment) {
    throw new SchemaError(
      'rules.attachment',
      'cannot be used in lockstep, where a client that joins or drifts is sent fields alone',
    );
  }
  if (schema.lockstep && rules.migrate) {
    throw new SchemaError('rules.migrate', 'cannot be used in lockstep, where a match cannot outlive its build');
  }
  if (schema.chat === false && rules.chat)
    throw new SchemaError('rules.chat', 'would never run: the schema has chat: false');
  definitions.set(rules, new Error());
  return { schema, rules: rules as Rules<S> };
}

function checkAttachment(attachment: object): void {
  const [needed, optional] = [
    ['create', 'save', 'load'],
    ['sync', 'free'],
  ];
  checkKeys('rules.attachment', attachment, [...needed, ...optional]);
  for (const name of [...needed, ...optional]) {
    const hook: unknown = Reflect.get(attachment, name);
    if (hook !== undefined || needed.includes(name)) checkFunction(`rules.attachment.${name}`, hook);
  }
}

const definitions = new WeakMap<object, Error>();

/** The stack trace of a game's `defineGame`, by which a test finds the game's folder. */
export const definitionStack = ({ rules }: { rules: object }): string => definitions.get(rules)?.stack ?? '';

/** Also refuses what the engine can run, and so may find in a stored match, but no author means. */
function checkSchema(schema: Schema): void {
  const unowned = compileSchema(schema).match.fields.find(
    ({ visibility }) => visibility === 'owner' || visibility === 'team',
  );
  if (!unowned) return;
  const problem = `cannot be ${unowned.visibility}Only, since nobody owns the match: move it to player, or use serverOnly`;
  throw new SchemaError(`match.${unowned.name}`, problem);
}

function checkFunction(path: string, value: unknown): void {
  if (typeof value !== 'function') throw new SchemaError(path, `must be a function, not ${show(value)}`);
  if (Symbol.toStringTag in value) {
    throw new SchemaError(path, 'cannot be async or a generator: it must finish within its tick');
  }
}

/**
 * Marks a system that clients run too, ahead of the server, so that a player's own actions show at once.
 *
 * On a client the world holds only what that client was sent, and other players' inputs have their starting values
 * unless the schema has `shareInputs`. Only changes to the player's own entities, and to those that are
 * `predictedByAll`, are kept after the tick.
 *
 * An entity spawned there is paired with the
 * server's by its owner, its tick and its order of spawning. An event fires the first time that its tick is run, and
 * the server's copy is then dropped. Calling `random()` is a fault.
 */
export function predicted<S extends Schema, A = unknown>(system: System<S, A>): System<S, A> {
  checkFunction('predicted(system)', system);
  const marked = Object.assign((w: WorldOf<S, A>) => system(w), { predicted: true });
  return Object.defineProperty(marked, 'name', { value: system.name });
}

export function isPredicted(system: object): boolean {
  return 'predicted' in system && system.predicted === true;
}
