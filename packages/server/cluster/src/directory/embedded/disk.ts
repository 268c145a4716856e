import { rename, writeFile } from 'node:fs/promises';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;
export const UNFINISHED = '.part';

/** A reader finds the old text or the new, never a part. */
export async function replace(path: string, text: string, { flush }: { flush: boolean }): Promise<void> {
  await writeFile(path + UNFINISHED, text, { mode: PRIVATE_FILE, flush });
  await rename(path + UNFINISHED, path);
}

export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
