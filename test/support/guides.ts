import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';

/** Makes each change that a guide shows as a diff, as its reader would. */
export async function follow(guide, folder) {
  const text = await readFile(guide, 'utf8');
  for (const [, name, diff] of text.matchAll(/^```diff (\S+)\n(.*?)\n```$/gms)) {
    const without = (sign) =>
      diff
        .split('\n')
        .flatMap((line) => (line[0] === sign ? [] : line.slice(1)))
        .join('\n');
    const parts = (await readFile(join(folder, name), 'utf8')).split(without('+'));
    expect(parts, `${name} has this once:\n${without('+')}`).toHaveLength(2);
    await writeFile(join(folder, name), parts.join(without('-')));
  }
}
