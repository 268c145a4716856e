// Refuses rules that use anything whose result depends on the machine, the moment or the JavaScript engine.
// The bundler does the finding: it renames only true globals, and drops the code that the rules never reach.
import type { Plugin } from 'esbuild';
import { bundleRules } from './bundle.js';
import { MAX_REPORTED_ERRORS } from './limits.js';
import { placeAt } from './stack.js';
import { prepareExtent } from './syntax.js';
import { packageOf, trustedPackages } from './trust.js';
import { BuildError } from './types.js';

const RANDOM = 'is not repeatable: use w.random() or w.randomInt()';
const CLOCK = 'is not repeatable: use w.tick and w.dt';
const TIMER = 'runs outside the tick: keep the tick to wait for in a field, and compare it with w.tick';
const ASYNC = `${TIMER}. Only \`prepare\` may be async`;
const LOCAL = 'differs between machines: use < or toLowerCase, or format text in the view';
const OUTSIDE = 'is not repeatable: use an option, or the catalogue';
const INEXACT = 'differs between JavaScript engines';

const ADVICE: Record<string, string> = {
  crypto: RANDOM,
  Date: CLOCK,
  performance: CLOCK,
  setTimeout: TIMER,
  setInterval: TIMER,
  setImmediate: TIMER,
  queueMicrotask: TIMER,
  requestAnimationFrame: TIMER,
  Promise: ASYNC,
  Intl: LOCAL,
  process: OUTSIDE,
  fetch: OUTSIDE,
};
const EXACT_MATH = /^(abs|ceil|clz32|floor|fround|imul|max|min|round|sign|sqrt|trunc|[A-Z][A-Z\d_]*)$/;
const REPLACED_MATH = /^(a?sin|a?cos|a?tan|atan2|exp|log|pow|hypot)$/;

const MARK = '__roomkeep_global_';
/** `process` itself is undefined in rules, so a library that tests for it first never reaches its `env`. */
const usesOf = (name: string): string[] => [name === 'process' ? 'process.env' : name, `globalThis.${name}`];
const MARKED = Object.fromEntries(
  ['Math', ...Object.keys(ADVICE)].flatMap((name) => usesOf(name).map((use) => [use, MARK + name])),
);
/** A global, with the names destructured from it or the member that follows it. */
const GLOBAL_USE = new RegExp(String.raw`(?:\{([\w$,:]*)\}=)?${MARK}(\w+)(?:\.(\w+))?`, 'g');
/** What the bundler makes of `**`, with its operands if both are whole literals. */
const POWER_USE = /(?<![\w$.])__pow\((?:([\de]+),([\de]+)\))?/g;
/** What it makes of `async`. */
const ASYNC_USE = /(?<![\w$.])__async(?:Generator)?\(/g;
const LOCALE_USE = /(?<=\.)(?:localeCompare|toLocale\w+)(?=\()/g;

interface Use {
  readonly index: number;
  readonly problem: string;
}

/** Throws a `BuildError` that gives each file and line, and what to use instead. */
export async function refuseNondeterminism(folder: string): Promise<void> {
  const supported = { 'exponent-operator': false, 'async-await': false };
  const external = await trustedPackages(folder);
  const { code, map } = await bundleRules(folder, { define: MARKED, supported, external });
  let uses = [...globalUses(code), ...powerUses(code), ...otherUses(code)].sort((a, b) => a.index - b.index);
  if (uses.length === 0) return;
  const isInPrepare = prepareExtent(code);
  uses = uses.filter(({ index, problem }) => !(problem.endsWith(ASYNC) && isInPrepare(index)));

  const locate = placeAt(folder, code, map);
  const reports: string[] = [];
  const libraries = new Map<string, Set<string>>();
  for (const { index, problem } of uses) {
    const place = locate(index);
    const library = packageOf(place.replace(folder, ''));
    if (!library) reports.push(`${place}: ${problem}`);
    else
      libraries.set(
        library,
        (libraries.get(library) ?? new Set<string>()).add(problem.replace(/^name each.*/, 'Math').split(' ')[0]),
      );
  }
  if (reports.length > 0) throw new BuildError(reports.slice(0, MAX_REPORTED_ERRORS).join('\n'));
  if (libraries.size === 0) return;
  // The bundler puts each refusal at the line that imports the library.
  await bundleRules(folder, { external, plugins: [refuseImports(libraries)] });
  throw new BuildError([...libraries].map(([name, used]) => `${folder}: ${libraryAdvice(name, used)}`).join('\n'));
}

function refuseImports(libraries: ReadonlyMap<string, Set<string>>): Plugin {
  return {
    name: 'libraries-need-trust',
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path }) => {
        const library = [...libraries].find(([name]) => `${path}/`.startsWith(`${name}/`));
        return library && { errors: [{ text: libraryAdvice(...library) }] };
      });
    },
  };
}

function libraryAdvice(name: string, used: Set<string>): string {
  return (
    `${name} mentions ${[...used].join(', ')}, which rules may not use. To bundle it all the same, put ` +
    `"roomkeep": { "trust": ["${name}"] } in the game's package.json, and let \`roomkeep check\` judge it`
  );
}

function* globalUses(code: string): Generator<Use> {
  for (const { index, 1: pattern, 2: name, 3: member } of code.matchAll(GLOBAL_USE)) {
    const members = member ? [member] : pattern?.split(',').map((binding) => binding.split(':')[0]);
    if (name !== 'Math') yield { index, problem: `${name} ${ADVICE[name]}` };
    else if (!members) yield { index, problem: 'name each member of Math where it is used, as in Math.floor(x)' };
    else
      for (const used of members)
        if (!EXACT_MATH.test(used)) yield { index, problem: `Math.${used} ${mathAdvice(used)}` };
  }
}

function mathAdvice(member: string): string {
  if (member === 'random') return RANDOM;
  if (REPLACED_MATH.test(member)) return `${INEXACT}: import { ${member} } from 'roomkeep/game'`;
  return `${INEXACT}: build it from exp, log and pow in 'roomkeep/game'`;
}

function* powerUses(code: string): Generator<Use> {
  for (const { index, 1: base, 2: exponent } of code.matchAll(POWER_USE)) {
    if (base && Number.isSafeInteger(Number(base) ** Number(exponent))) continue;
    yield { index, problem: `** ${INEXACT}: write x * x, or import { pow } from 'roomkeep/game'` };
  }
}

function* otherUses(code: string): Generator<Use> {
  for (const { index } of code.matchAll(ASYNC_USE)) yield { index, problem: `async ${ASYNC}` };
  for (const { index, 0: name } of code.matchAll(LOCALE_USE)) yield { index, problem: `${name} ${LOCAL}` };
}
