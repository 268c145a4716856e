import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';

/** The tests start the command hundreds of times, and finding its thousand modules would be most of each start. */
export const BUNDLED_COMMAND = 'dist/test/command/main.js';

export default async function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  const { build } = await import('esbuild');
  const outdir = dirname(BUNDLED_COMMAND);
  const { metafile } = await build({
    entryPoints: ['dist/apps/cli/src/main.js'],
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    metafile: true,
    // These load files that lie beside their own.
    external: ['esbuild', 'koffi', 'piscina', 'node-datachannel'],
    // For the libraries that are CommonJS.
    banner: { js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);` },
  });
  for (const name of readdirSync(outdir)) if (!metafile.outputs[`${outdir}/${name}`]) rmSync(`${outdir}/${name}`);
}
