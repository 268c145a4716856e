// The cipher of servers and Node clients: libsodium, about three times as fast as the browsers' one in JavaScript.
import sodium from 'sodium-native';
import type { Cipher } from '#wire';

// The typings ask for Buffers, and the library takes any typed array.
export const cipher: Cipher = {
  seal(sealed, plain, header, nonce, key) {
    sodium.crypto_aead_chacha20poly1305_ietf_encrypt(
      sealed as Buffer,
      plain as Buffer,
      header as Buffer,
      null,
      nonce as Buffer,
      key as Buffer,
    );
  },
  open(plain, sealed, header, nonce, key) {
    try {
      sodium.crypto_aead_chacha20poly1305_ietf_decrypt(
        plain as Buffer,
        null,
        sealed as Buffer,
        header as Buffer,
        nonce as Buffer,
        key as Buffer,
      );
      return true;
    } catch {
      return false;
    }
  },
};
