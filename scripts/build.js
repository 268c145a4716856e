// Mirrors the source into dist/. Types are checked by `npm run check`, and declarations written by `prepare`.
import { readdirSync } from 'node:fs';
import { build } from 'esbuild';

const isSource = (path) => /(^|[\\/])src[\\/].*(?<!\.d)\.ts$/.test(path) && !path.includes('node_modules');
const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter(isSource)
    .map((path) => `${folder}/${path}`);

await build({
  entryPoints: ['packages', 'apps/cli'].flatMap(sourcesIn),
  outbase: '.',
  outdir: 'dist',
  format: 'esm',
  target: 'node20',
  sourcemap: true,
});

await import('./build-web.js');
