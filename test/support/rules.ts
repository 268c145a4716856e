import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

/** Gives a function that writes a small game, with `top` on line 2 of its rules and its system's `body` on line 5. */
export function scratchGames() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'roomkeep rules ')));
  afterAll(() => rmSync(root, { recursive: true }));
  let count = 0;
  return ({ top = '', body = '', hooks = '', schema = '', files = {} }) => {
    const folder = join(root, `game${++count}`);
    const rules = [
      `import { defineGame, int } from 'roomkeep/game';`,
      top,
      `const schema = { players: { min: 1, max: 2 }, maxEntities: 4, match: { n: int(0, 1e6) }, components: { Dot: { x: int(0, 9) } }, ${schema} };`,
      `function wander(w) {`,
      body,
      `}`,
      `export default defineGame(schema, { start: (w) => w.spawn({ Dot: {} }), systems: [function idle() {}, wander], ${hooks} });`,
    ];
    for (const [name, text] of Object.entries({ 'rules.ts': rules.join('\n'), ...files })) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    return folder;
  };
}
