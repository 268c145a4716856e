// Which libraries rules may import although they mention what rules may not use.
import { readFile } from 'node:fs/promises';
import { filesAbove } from './folders.js';
import { BuildError } from './types.js';

/** Their loaders name `fetch` and a clock, and their physics is the same on every machine. */
const ALWAYS_TRUSTED = ['@dimforge/rapier2d-deterministic-compat', '@dimforge/rapier3d-deterministic-compat'];
const PACKAGE = /^(@[\w.-]+\/)?\w[\w.-]*$/;

/** From `"roomkeep": { "trust": […] }` in the game's package.json, and in those above it. */
export async function trustedPackages(folder: string): Promise<string[]> {
  return [ALWAYS_TRUSTED, ...(await Promise.all(filesAbove(folder, 'package.json').map(trustIn)))].flat();
}

async function trustIn(file: string): Promise<string[]> {
  let settings: unknown;
  try {
    settings = JSON.parse(new TextDecoder().decode(await readFile(file))).roomkeep ?? {};
  } catch (error) {
    throw new BuildError(`${file}: ${(error as Error).message}`);
  }
  const { trust = [], ...others } = settings as { trust?: unknown };
  const isList = Array.isArray(trust) && trust.every((name) => typeof name === 'string' && PACKAGE.test(name.trim()));
  if (isList && Object.keys(others).length === 0) return trust.map((name: string) => name.trim());
  throw new BuildError(`${file}: "roomkeep" must be like { "trust": ["planck"] }, with names of packages`);
}

/** The package that a file belongs to, if it is a library's. */
export function packageOf(path: string): string | undefined {
  return /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(path)?.[1].replace('\\', '/');
}
