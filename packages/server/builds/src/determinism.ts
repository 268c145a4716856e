// Refuses rules that use anything whose result depends on the machine, the moment or the JavaScript engine.
// The bundler does the finding: it renames only true globals, and drops the code that the rules never reach.
import { bundleRules } from './bundle.js';
import { MAX_REPORTED_ERRORS } from './limits.js';
import { stackMapper } from './stack.js';
import { BuildError } from './types.js';

const RANDOM = 'is not repeatable: use w.random() or w.randomInt()';
const CLOCK = 'is not repeatable: use w.tick and w.dt';
const TIMER = 'runs outside the tick: keep the tick to wait for in a field, and compare it with w.tick';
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
  Promise: TIMER,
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
  const { code, map } = await bundleRules(folder, { define: MARKED, supported });
  const locate = stackMapper(folder, MARK, map);
  const uses = [...globalUses(code), ...powerUses(code), ...otherUses(code)].sort((a, b) => a.index - b.index);
  const reports = uses.slice(0, MAX_REPORTED_ERRORS).map(({ index, problem }) => {
    const lines = code.slice(0, index).split('\n');
    return `${locate(`${MARK}:${lines.length}:${lines[lines.length - 1].length + 1}`)}: ${problem}`;
  });
  if (reports.length > 0) throw new BuildError(reports.join('\n'));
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
  for (const { index } of code.matchAll(ASYNC_USE)) yield { index, problem: `async ${TIMER}` };
  for (const { index, 0: name } of code.matchAll(LOCALE_USE)) yield { index, problem: `${name} ${LOCAL}` };
}
