import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';

const DEBIAN_PACKAGES = {
  chromium: 'chromium',
  'firefox-esr': 'firefox-esr',
  'redis-server': 'redis-server',
  prometheus: 'prometheus',
  promtool: 'prometheus',
};
type Program = keyof typeof DEBIAN_PACKAGES;

const findProgram = (program: Program) =>
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

/** A suite that needs an outside program. Without it the suite is skipped by name, or fails where CI is set. */
export function describeWith(program: Program, name: string, suite: (path: string) => void) {
  const path = findProgram(program);
  if (path) return describe(name, () => suite(path));

  const reason = `"${name}" needs ${program}: sudo apt-get install ${DEBIAN_PACKAGES[program]}`;
  it(name, ({ skip }) => {
    if (process.env.CI) throw new Error(reason);
    process.stderr.write(`Skipped: ${reason}\n`);
    skip(reason);
  });
}
