import { createCipheriv, randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { newSeed } from '#core/sim';
import { stage } from './support.js';

const draws = ({ tick }, length) => tick((w) => Array.from({ length }, () => w.random() * 2 ** 32));

describe("a match's random numbers", () => {
  const seed = newSeed(randomBytes);

  it("are ChaCha20's key stream under a key of 256 bits, as OpenSSL makes it", () => {
    const page = (number) => {
      const counterAndNonce = Buffer.alloc(16);
      counterAndNonce.writeUInt32LE(number, 4);
      const bytes = createCipheriv('chacha20', Buffer.from(seed, 'hex'), counterAndNonce).update(Buffer.alloc(4096));
      return Array.from({ length: 1024 }, (_, word) => bytes.readUInt32LE(word * 4));
    };
    expect(draws(stage({}, {}, { seed }), 3 * 1024)).toEqual([0, 1, 2].flatMap(page));
  });

  it.each([0, 1, 1023, 1024, 1025])('go on from a save after %i draws, in a world that had another seed', (count) => {
    const [original, restored] = [stage({}, {}, { seed }), stage({})];
    draws(original, count);
    draws(restored, 5);
    restored.simulation.restore(original.simulation.save());
    expect(draws(restored, 9)).toEqual(draws(original, 9));
  });

  it('differ between whole numbers as seeds, and any other seed is refused', () => {
    const firsts = [0, 1, -1, 2 ** 32, 2 ** 32 + 1].map((number) => draws(stage({}, {}, { seed: number }), 1)[0]);
    expect(new Set(firsts).size).toBe(5);
    expect(() => stage({}, {}, { seed: 'abc' })).toThrow('64 hex digits');
  });
});
