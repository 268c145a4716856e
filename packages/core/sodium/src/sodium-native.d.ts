// The published typings lack these two.
declare module 'sodium-native' {
  type Bytes = Uint8Array;
  const sodium: {
    crypto_aead_chacha20poly1305_ietf_encrypt(
      sealed: Bytes,
      plain: Bytes,
      header: Bytes,
      unused: null,
      nonce: Bytes,
      key: Bytes,
    ): number;
    /** Throws if the tag is wrong. */
    crypto_aead_chacha20poly1305_ietf_decrypt(
      plain: Bytes,
      unused: null,
      sealed: Bytes,
      header: Bytes,
      nonce: Bytes,
      key: Bytes,
    ): number;
  };
  export default sodium;
}
