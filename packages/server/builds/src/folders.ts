import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { BuildError } from './types.js';

/** Where the server itself is installed. */
export function packageFolder(): string {
  return dirname(createRequire(import.meta.url).resolve('roomkeep/package.json'));
}

export function packageVersion(): string {
  return (createRequire(import.meta.url)('roomkeep/package.json') as { version: string }).version;
}

/** The games that come with Roomkeep, by id. */
export async function bundledGameFolders(): Promise<Map<string, string>> {
  const games = join(packageFolder(), 'apps', 'games');
  const ids = (await readdir(games)).filter((id) => existsSync(join(games, id, 'rules.ts'))).sort();
  return new Map(ids.map((id) => [id, join(games, id)]));
}

/** The folder with its links followed, as esbuild sees it: paths in errors and source maps are relative to that. */
export async function realGameFolder(path: string): Promise<string> {
  const folder = resolve(path);
  if (!existsSync(folder)) throw new BuildError(`There is no folder ${folder}`);
  if (!existsSync(join(folder, 'rules.ts'))) {
    throw new BuildError(`${folder} is not a game: a game is a folder that holds rules.ts`);
  }
  return realpath(folder);
}

/** The files of this name in a folder and in those above it, nearest first. */
export function filesAbove(folder: string, name: string): string[] {
  const above = dirname(folder) === folder ? [] : filesAbove(dirname(folder), name);
  return existsSync(join(folder, name)) ? [join(folder, name), ...above] : above;
}
