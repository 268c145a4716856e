import { constants } from 'node:fs';
import { open, rename, writeFile } from 'node:fs/promises';
import { DirectoryError } from '../store.js';

export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;
export const UNFINISHED = '.part';

/** A reader finds the old contents or the new, never a part. `keepAs` is where the old then lie. */
export async function replaceFile(
  path: string,
  contents: string | Uint8Array,
  { flush, keepAs }: { flush: boolean; keepAs?: string },
): Promise<void> {
  await writeFile(path + UNFINISHED, contents, { mode: PRIVATE_FILE, flush });
  if (keepAs) await unlessMissing(rename(path, keepAs));
  await rename(path + UNFINISHED, path);
}

export async function writeAt(path: string, offset: number, bytes: Uint8Array, flush: boolean): Promise<void> {
  const file = await open(path, constants.O_WRONLY | constants.O_CREAT, PRIVATE_FILE);
  try {
    // A disk that is nearly full takes a part, and fails only at the next write.
    for (let done = 0; done < bytes.length;) {
      done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
    }
    if (flush) await file.datasync();
  } finally {
    await file.close();
  }
}

export async function readAt(path: string, offset: number, length: number): Promise<Uint8Array> {
  const file = await unlessMissing(open(path));
  if (!file) return new Uint8Array();
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset).finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}

/** A new name outlasts a power cut only once its folder is flushed. Windows has no such call, and journals names. */
export async function flushFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export async function onDisk<T>(operation: Promise<T>): Promise<T> {
  try {
    return await operation;
  } catch (error) {
    throw new DirectoryError(`The data folder failed: ${(error as Error).message}`);
  }
}
