import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';

/** The tests start the command hundreds of times, and finding its thousand modules would be most of each start. */
export const BUNDLED_COMMAND = 'dist/test/command/main.js';

export default async function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  const { build } = await import('esbuild');
  const outdir = dirname(BUNDLED_COMMAND);
  rmSync(outdir, { recursive: true, force: true });
  await build({
    entryPoints: ['dist/apps/cli/src/main.js'],
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    // These load files that lie beside their own.
    external: ['esbuild', 'koffi', 'piscina', 'node-datachannel'],
    // For the libraries that are CommonJS.
    banner: { js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);` },
  });
}
