import { compileFunction } from 'node:vm';
import * as gameApi from 'roomkeep/game';
import type { Game } from '#core/sim';
import type { RulesBundle } from './types.js';

/** What `rules.ts` exports. `buildGame` checks both. */
export interface RulesModule {
  readonly game: Game;
  readonly about: unknown;
}

/** What stack traces call a bundle. */
export function scriptName(hash: string): string {
  return `roomkeep-build-${hash}`;
}

/** A build was checked when it was made. One that is stored must still load, although a later check would refuse it. */
const UNCHECKED_API = {
  ...gameApi,
  defineSchema: (schema: unknown) => schema,
  defineGame: (schema: unknown, rules: unknown) => ({ schema, rules }),
};

/**
 * Runs the rules' top level anew. Unlike an import, that leaves no module variable to pass from one match to the next,
 * and nothing in a cache that can never be emptied. `copy` tells the copies in one thread apart: see `copyInStack`.
 */
export function loadRules({ build, code }: RulesBundle, copy = 0, { isNew = false } = {}): RulesModule {
  const exports = evaluate(code, `${scriptName(build)}#${copy}`, () => (isNew ? gameApi : UNCHECKED_API));
  return { game: exports.default as Game, about: exports.about };
}

/** As `loadRules`, so that each match's bots have their own module variables. */
export function loadRoomBot<Bot>({ build, code }: RulesBundle, copy = 0): Bot {
  return evaluate(code, `${scriptName(build)}#${copy}`, () => gameApi).default as Bot;
}

/** The copy of the rules that a stack trace runs through, or 0. */
export function copyInStack(stack: string): number {
  return Number(new RegExp(`${scriptName('\\w+')}#(\\d+)`).exec(stack)?.[1] ?? 0);
}

export function evaluate(code: string, filename: string, require: (name: string) => unknown): Record<string, unknown> {
  const module = { exports: {} };
  compileFunction(code, ['module', 'exports', 'require'], { filename })(module, module.exports, require);
  return module.exports;
}
