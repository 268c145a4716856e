// The cipher of servers and Node clients: libsodium, about three times as fast as the portable one.
import { createRequire } from 'node:module';
import type { Cipher } from '#core/wire';
import { portableCipher } from './portable.js';

type Bytes = Uint8Array;
type Encrypt = (sealed: Bytes, plain: Bytes, header: Bytes, unused: null, nonce: Bytes, key: Bytes) => number;
/** Throws if the tag is wrong. */
type Decrypt = (plain: Bytes, unused: null, sealed: Bytes, header: Bytes, nonce: Bytes, key: Bytes) => number;

/** Loads a package at run time, where no bundler inlines it. A CommonJS bundle has no `import.meta`. */
export const requireUnbundled = (name: string): unknown => createRequire(import.meta.url ?? __filename)(name);

/** Undefined before glibc 2.33, on a processor that it is not built for, and in a bundle with no node_modules. */
function loadSodium(): Cipher | undefined {
  let sodium: Record<string, unknown>;
  try {
    sodium = requireUnbundled('sodium-native') as typeof sodium;
  } catch {
    return undefined;
  }
  const encrypt = sodium.crypto_aead_chacha20poly1305_ietf_encrypt as Encrypt;
  const decrypt = sodium.crypto_aead_chacha20poly1305_ietf_decrypt as Decrypt;
  return {
    seal(sealed, plain, header, nonce, key) {
      encrypt(sealed, plain, header, null, nonce, key);
    },
    open(plain, sealed, header, nonce, key) {
      try {
        decrypt(plain, null, sealed, header, nonce, key);
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const cipher: Cipher = loadSodium() ?? portableCipher;
export const hasNativeCipher = cipher !== portableCipher;
