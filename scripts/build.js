// Mirrors the source into dist/. Types are checked by `npm run check`, and declarations written by `prepare`.
import { readdirSync } from 'node:fs';
import { build } from 'esbuild';

const isSource = (path) => /(^|[\\/])src[\\/].*(?<!\.d)\.ts$/.test(path) && !path.includes('node_modules');
const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter(isSource)
    .map((path) => `${folder}/${path}`);

const WORKER = 'packages/server/runtime/src/worker';
const MIRRORED = { outbase: '.', outdir: 'dist', format: 'esm', target: 'node20', sourcemap: true };
const BUNDLED = { bundle: true, conditions: ['roomkeep-source'], platform: 'node', sourcemap: true };

await build({ ...MIRRORED, entryPoints: ['packages', 'apps/cli', 'apps/bench'].flatMap(sourcesIn) });

// Every match's thread loads this. As one file, it starts in a fraction of the time that a hundred modules take.
await build({
  ...BUNDLED,
  entryPoints: { worker: `${WORKER}/main.ts`, launch: `${WORKER}/launch.ts` },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  external: ['koffi', 'esbuild'],
  // Importing koffi from an ES module would cost each thread 3 MB more, for the parser that finds its exports.
  format: 'cjs',
  logOverride: { 'empty-import-meta': 'silent' },
  target: 'es2022',
  // Each thread keeps its own copy of the text.
  minifyWhitespace: true,
});

// A check of a game starts this twenty times, so it too is one file.
await build({ ...MIRRORED, ...BUNDLED, entryPoints: ['packages/server/builds/src/check/thread.ts'] });

// Whole, the rating library is 500 modules, which add 0.2 s and 4 MB to every server's start. Ratings use a few of them.
await build({ ...MIRRORED, ...BUNDLED, entryPoints: ['packages/core/ranking/src/ratings.ts'], external: ['#*'] });

await import('./build-web.js');
