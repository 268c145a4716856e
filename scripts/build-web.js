// Bundles the web app. Every file but index.html has a hash in its name, so browsers may keep it for good.
import { copyFile, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { build } from 'esbuild';

const SOURCE = 'apps/web';
const REFERENCE = /(?<=(?:href|src)=")src\/[^"]+/g;
const FONT_LICENCE = new URL(import.meta.resolve('@fontsource-variable/bricolage-grotesque/LICENSE'));

async function buildApp(page, target) {
  const { metafile } = await build({
    entryPoints: page.match(REFERENCE).map((path) => `${SOURCE}/${path}`),
    outdir: `${target}/assets`,
    entryNames: '[name]-[hash]',
    conditions: ['roomkeep-source'],
    loader: { '.svg': 'copy', '.woff2': 'file' },
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    sourcemap: true,
    metafile: true,
  });

  function builtFrom(path) {
    const source = `${SOURCE}/${path}`;
    const [file] = Object.entries(metafile.outputs).find(([, { entryPoint, inputs }]) =>
      entryPoint ? entryPoint === source : source in inputs,
    );
    // Relative to the page's <base>, which the server sets to its base path.
    return `assets/${basename(file)}`;
  }
  await writeFile(`${target}/index.html`, page.replace(REFERENCE, builtFrom));
  await copyFile(FONT_LICENCE, `${target}/font-licence.txt`);

  for (const name of await readdir(`${target}/assets`)) {
    if (!(`${target}/assets/${name}` in metafile.outputs)) await rm(`${target}/assets/${name}`);
  }
}

const page = await readFile(`${SOURCE}/index.html`, 'utf8');
await Promise.all([
  buildApp(page, 'dist/apps/web'),
  buildApp(page.replaceAll('src/main.', 'src/dev/main.'), 'dist/apps/web-dev'),
]);
