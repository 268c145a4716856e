// docs/limits.md is the one list of limits. This holds each of its figures to the constant that it names.
import { existsSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { fromRoot } from './support/server.js';

const UNITS = { ms: 1, s: 1000, min: 60_000, bytes: 1, KiB: 2 ** 10, MiB: 2 ** 20 };

async function constant(path: string) {
  const [folder, ...names] = path.split('.');
  const file = ['core', 'server']
    .map((group) => fromRoot(`packages/${group}/${folder}/src/limits.ts`))
    .find(existsSync);
  const value = names.reduce((holder, name) => holder?.[name], await import(file));
  return names[0].endsWith('_MB') ? value * UNITS.MiB : value;
}

function figure(text: string) {
  const [digits, unit] = text.trim().split(' ');
  return Number(digits.replaceAll(',', '')) * (unit ? UNITS[unit] : 1);
}

it('every figure in docs/limits.md is the one in the code', async () => {
  const rows = readFileSync(fromRoot('docs/limits.md'), 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('|') && !/In the code|^[-| ]+$/.test(line))
    .map((line) => line.split('|').slice(2, -1));
  expect(rows.length).toBeGreaterThan(50);
  for (const cells of rows) {
    const names = cells.at(-1).match(/[\w.]+/g);
    expect(cells[0].split(';').map(figure), String(names)).toEqual(await Promise.all(names.map(constant)));
  }
});
