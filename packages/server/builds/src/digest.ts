import { createHash } from 'node:crypto';
import { HASH_DIGITS } from './limits.js';

export function digest(...parts: readonly string[]): string {
  return createHash('sha256').update(parts.join('\0')).digest('hex').slice(0, HASH_DIGITS);
}

export function isDigest(text: string): boolean {
  return text.length === HASH_DIGITS && /^[0-9a-f]+$/.test(text);
}
