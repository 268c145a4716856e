// The cipher of servers and Node clients: libsodium, about three times as fast as the browsers' one in JavaScript.
import sodium from 'sodium-native';
import type { Cipher } from '#core/wire';

const { crypto_aead_chacha20poly1305_ietf_encrypt: encrypt, crypto_aead_chacha20poly1305_ietf_decrypt: decrypt } =
  sodium;

export const cipher: Cipher = {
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
