// The cipher in plain JavaScript, for browsers and wherever libsodium does not load.
// Web Crypto lacks ChaCha20-Poly1305, is asynchronous, and is absent from a page served over plain HTTP.
import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import type { Cipher } from '#core/wire';

export const portableCipher: Cipher = {
  seal(sealed, plain, header, nonce, key) {
    sealed.set(chacha20poly1305(key, nonce, header).encrypt(plain));
  },
  open(plain, sealed, header, nonce, key) {
    try {
      plain.set(chacha20poly1305(key, nonce, header).decrypt(sealed));
      return true;
    } catch {
      return false;
    }
  },
};
