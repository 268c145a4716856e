// Runs the whole short suite as two runs at once. Tests of real parts wait for much of their time, and the simulated
// ones take the CPU that those leave. One run has one queue, and so cannot keep workers for each kind.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import build from '../test/support/build.js';

function vitest(args, stdio = 'inherit') {
  const child = spawn(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args], { stdio });
  return Object.assign(child, { passed: once(child, 'exit').then(([code]) => code === 0) });
}

async function runPart(name, args, stdout) {
  const child = vitest(['--mode=built', ...args], ['ignore', stdout, 'pipe']);
  const [passed, output, errors] = await Promise.all([child.passed, text(child.stdout ?? []), text(child.stderr)]);
  return { name, passed, output, errors };
}

async function runAll() {
  await build();
  const parts = await Promise.all([
    runPart('Tests of real parts', ['--project=!simulated', '--maxWorkers=4'], 'inherit'),
    runPart('Simulated tests', ['--project=simulated', '--maxWorkers=1', '--reporter=dot'], 'pipe'),
  ]);
  // What failed comes last, since the end of a long log is often all that is kept.
  for (const { output, errors } of parts.toSorted((a, b) => b.passed - a.passed)) console.log(output + errors);
  console.log(parts.map(({ name, passed }) => `${name} ${passed ? 'passed' : 'FAILED'}.`).join(' '));
  return parts.every(({ passed }) => passed);
}

const args = process.argv.slice(2);
process.exitCode = (await (args.length > 0 ? vitest(args).passed : runAll())) ? 0 : 1;
