import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';

const DEBIAN_PACKAGES = {
  chromium: 'chromium-headless-shell',
  'firefox-esr': 'firefox-esr',
  'redis-server': 'redis-server',
  prometheus: 'prometheus',
  promtool: 'prometheus',
};
type Program = keyof typeof DEBIAN_PACKAGES;

const onPath = (name: string) =>
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

/** Chromium's headless shell opens a page for a fraction of what the whole browser takes. */
const findProgram = (program: Program) =>
  (program === 'chromium' && onPath('chromium-headless-shell')) || onPath(program);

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
