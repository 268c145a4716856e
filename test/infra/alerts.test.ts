import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { describeWith } from '../support/programs.js';
import { fromRoot } from '../support/server.js';

const read = (path: string) => readFileSync(fromRoot(path), 'utf8');

describeWith('promtool', 'the alert rules', (promtool) => {
  it.each([
    ['load with the configuration', 'check', 'config', 'infra/prometheus/prometheus.yml'],
    ['fire when they should, and only then', 'test', 'rules', 'test/infra/alerts.yml'],
  ])('%s', (_, ...args) => {
    const { status, stdout, stderr } = spawnSync(promtool, args, { cwd: fromRoot(''), encoding: 'utf8' });
    expect(status, stdout + stderr).toBe(0);
  });
});

it('has a test and an explanation for every alert', () => {
  const alerts = read('infra/prometheus/alerts.yml').match(/(?<=- alert: )\w+/g);
  for (const alert of alerts) {
    expect(read('test/infra/alerts.yml')).toContain(`- alertname: ${alert}\n`);
    expect(read('docs/operating.md')).toContain(`| \`${alert}\``);
  }
});
