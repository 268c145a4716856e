import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';

it.runIf(process.platform === 'linux')(
  'a tiny run of the benchmark measures a server whose clients decode the right state',
  async () => {
    const { stdout, stderr } = await promisify(execFile)(process.execPath, ['dist/apps/bench/src/main.js', '--tiny']);
    const { figures, flaws } = JSON.parse(stderr.slice(stderr.indexOf('{')));
    expect(flaws.join()).not.toContain('states were wrong');
    expect(figures.staleTicks).toBe(0);
    expect(figures.tickBytes).toBeGreaterThan(25);
    expect(stdout).toContain('| tiny |');
  },
);
