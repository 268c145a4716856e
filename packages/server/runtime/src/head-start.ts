// What the process has found or compiled already, and so hands to each new thread. It halves what a thread spends beyond
// Node's own start.
import { createRequire } from 'node:module';
import { basename, dirname, sep } from 'node:path';
import { SODIUM_BINDING } from '#core/sodium';
import type { HeadStart } from './protocol.js';

/** By its addon's file name: the module that searches for it. Each search costs a thread 7 to 13 ms and 0.6 MB. */
const LOADERS = new Map([
  ['koffi.node', 'koffi'],
  ['sodium-native.node', SODIUM_BINDING],
]);

let addons: HeadStart['addons'] | undefined;
let codeCache: Uint8Array | undefined;

export const headStart = (): HeadStart => ({ addons: (addons ??= loadedAddons()), codeCache });

/** Keeps the first, in memory that all threads share. */
export function offerCodeCache(compiled: Uint8Array): void {
  if (!codeCache) (codeCache = new Uint8Array(new SharedArrayBuffer(compiled.length))).set(compiled);
}

function loadedAddons(): HeadStart['addons'] {
  const { cache, resolve } = createRequire(import.meta.url);
  return Object.keys(cache).flatMap((addon) => {
    const name = LOADERS.get(basename(addon));
    const loader = name && resolve(name);
    // A program that embeds the server may have loaded another version of its own.
    return loader && addon.startsWith(dirname(loader) + sep) ? [{ loader, addon }] : [];
  });
}
