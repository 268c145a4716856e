import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { packageFolder } from '#server/builds';
import { Failure } from './terminal.js';

const TSCONFIG = {
  compilerOptions: {
    target: 'ES2023',
    module: 'ESNext',
    moduleResolution: 'Bundler',
    strict: true,
    verbatimModuleSyntax: true,
    skipLibCheck: true,
    noEmit: true,
  },
};

const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
const readJson = async (path: string) => JSON.parse(await readFile(path, 'utf8'));

/** Writes a small game into a folder that has none of its files yet. */
export async function newGame(path: string): Promise<void> {
  const folder = resolve(path);
  const template = join(packageFolder(), 'apps', 'cli', 'template');
  // Not in the template, where they would govern it: a nested package.json hides this package's own exports.
  const source = await origin();
  const settings = {
    'package.json': toJson(await manifest(basename(folder), source)),
    'tsconfig.json': toJson(TSCONFIG),
    ...npmSettings(source),
  };

  const names = [...(await readdir(template)), ...Object.keys(settings)];
  const taken = names.filter((name) => existsSync(join(folder, name)));
  if (taken.length > 0) throw new Failure(`${path} already has ${taken.join(', ')}: choose another folder`);
  try {
    await mkdir(folder, { recursive: true });
    await cp(template, folder, { recursive: true });
    for (const [name, text] of Object.entries(settings)) await writeFile(join(folder, name), text);
    if (!existsSync(join(folder, '.gitignore')))
      await writeFile(join(folder, '.gitignore'), 'node_modules\n.roomkeep\n');
  } catch (error) {
    throw new Failure(`cannot write to ${path}: ${(error as Error).message}`);
  }

  console.log(`Wrote a game to ${folder}. Begin with rules.ts. In that folder:

  npm install    gets Roomkeep, and the types for your editor
  npm run dev    serves the game at http://localhost:8080, and rebuilds it when you save
  npm test       plays it on a simulated network`);
}

/** npm 12 installs from git, or from a tarball's URL, only where the project allows it. */
function npmSettings(source: string): { '.npmrc'?: string } {
  if (source.startsWith('file:')) return {};
  return { '.npmrc': `${source.startsWith('git') ? 'allow-git' : 'allow-remote'}=root\n` };
}

async function manifest(folderName: string, source: string): Promise<object> {
  const { dependencies, devDependencies } = await readJson(join(packageFolder(), 'package.json'));
  return {
    name:
      folderName
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-|-$/g, '') || 'game',
    private: true,
    type: 'module',
    scripts: { dev: 'roomkeep dev .', start: 'roomkeep serve .', check: 'tsc && roomkeep check .', test: 'vitest run' },
    dependencies: { 'pixi.js': dependencies['pixi.js'], roomkeep: source },
    devDependencies: { typescript: devDependencies.typescript, vitest: devDependencies.vitest },
  };
}

/** Where npm can get this same Roomkeep: the tarball or git URL that it was installed from, or else its folder. */
async function origin(): Promise<string> {
  const modules = dirname(packageFolder());
  const lockfile = join(modules, '.package-lock.json');
  const resolved: string | undefined = existsSync(lockfile)
    ? (await readJson(lockfile)).packages['node_modules/roomkeep']?.resolved
    : undefined;
  if (!resolved) return `file:${packageFolder()}`;
  return resolved.startsWith('file:') ? `file:${resolve(modules, '..', resolved.slice('file:'.length))}` : resolved;
}
