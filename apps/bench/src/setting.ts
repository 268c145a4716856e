import { fileURLToPath } from 'node:url';

export const ADMIN_TOKEN = 'admin-token-of-the-benchmark';

/** A path in the repository. */
export const fromRoot = (path: string): string =>
  fileURLToPath(new URL(path, import.meta.resolve('roomkeep/package.json')));

const FOLDERS: Record<string, string> = {
  drift: 'examples/drift',
  tumble: 'examples/tumble',
  burner: 'apps/bench/burner',
  field: 'apps/bench/field',
  world: 'apps/bench/world',
};

export const folderOf = (game: string): string => fromRoot(FOLDERS[game] ?? `apps/games/${game}`);
