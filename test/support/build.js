import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/** The tests start the command hundreds of times. Finding and compiling its thousand modules would be most of each start. */
export const BUNDLED_COMMAND = 'dist/test/roomkeep.cjs';

/** V8's flag for the first size of the young heap. Growing it from 1 MB would be a tenth of each start. */
export const ROOMY_START = '--min-semi-space-size';

const MAIN = 'dist/apps/cli/src/main.js';
/** Node 20 has no compile cache of its own. Where V8 refuses this one, as under other flags, it compiles as usual. */
const LAUNCHER = `const { readFileSync } = require('node:fs');
const { Script } = require('node:vm');
require('node:v8').setFlagsFromString('${ROOMY_START}=0');
const filename = __filename + '.js';
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData: readFileSync(__filename + '.cache') });
script.runInThisContext()(require, __filename, __dirname);
`;

export default async function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  const source = `(function (require, __filename, __dirname) {${await bundleCommand()}})`;
  // So that the cache holds every function, and not only the outermost.
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  mkdirSync(dirname(BUNDLED_COMMAND), { recursive: true });
  writeFileSync(`${BUNDLED_COMMAND}.js`, source);
  writeFileSync(`${BUNDLED_COMMAND}.cache`, script.createCachedData());
  writeFileSync(BUNDLED_COMMAND, LAUNCHER);
}

async function bundleCommand() {
  const { build } = await import('esbuild');
  // A script cannot await at its top level.
  const contents = `${readFileSync(MAIN, 'utf8').replace(/^(import .*\n)+/m, '$&(async () => {')}\n})();`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: dirname(MAIN) },
    bundle: true,
    write: false,
    format: 'cjs',
    platform: 'node',
    target: 'node20',
    minifyWhitespace: true,
    lineLimit: 200,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
    // These load files that lie beside their own.
    external: ['esbuild', 'koffi', 'piscina', 'node-datachannel'],
  });
  return outputFiles[0].text;
}
