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

async function runAll() {
  await build();
  const real = vitest(['--mode=built', '--project=!simulated', '--maxWorkers=3']);
  const simulated = vitest(['--mode=built', '--project=simulated', '--maxWorkers=2', '--reporter=dot'], 'pipe');
  const [realPassed, simulatedPassed, ...printed] = await Promise.all([
    real.passed,
    simulated.passed,
    text(simulated.stdout),
    text(simulated.stderr),
  ]);
  console.log(printed.join(''));
  const verdict = (passed) => (passed ? 'passed' : 'FAILED');
  console.log(`Tests of real parts ${verdict(realPassed)}. Simulated tests ${verdict(simulatedPassed)}.`);
  return realPassed && simulatedPassed;
}

const args = process.argv.slice(2);
process.exitCode = (await (args.length > 0 ? vitest(args).passed : runAll())) ? 0 : 1;
