// The cipher of servers and Node clients: libsodium, about three times as fast as the portable one.
import { createRequire } from 'node:module';
import type { Cipher } from '#core/wire';
import { portableCipher } from './portable.js';

type Bytes = Uint8Array;
/** Returns how many bytes it wrote, or -1. It does not check the lengths that it is given. */
type Aead = (to: Bytes, from: Bytes, header: Bytes, nonce: Bytes, key: Bytes) => number;

/** The addon without the library's wrappers, which cost each thread 0.5 MB. So package.json pins the version. */
export const SODIUM_BINDING = 'sodium-native/binding.js';

/** Loads a package at run time, where no bundler inlines it. A CommonJS bundle has no `import.meta`. */
export const requireUnbundled = (name: string): unknown => createRequire(import.meta.url ?? __filename)(name);

/** Undefined before glibc 2.33, on a processor that it is not built for, and in a bundle with no node_modules. */
function loadSodium(): Cipher | undefined {
  let sodium: Record<string, Aead>;
  try {
    sodium = requireUnbundled(SODIUM_BINDING) as typeof sodium;
  } catch {
    return undefined;
  }
  const decrypt = sodium.crypto_aead_chacha20poly1305_ietf_decrypt;
  return {
    seal: sodium.crypto_aead_chacha20poly1305_ietf_encrypt,
    open: (plain, sealed, header, nonce, key) => decrypt(plain, sealed, header, nonce, key) === plain.length,
  };
}

export const cipher: Cipher = loadSodium() ?? portableCipher;
export const hasNativeCipher = cipher !== portableCipher;
