import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Ring, ringBytesFor } from '../src/ring.js';

const RING_BYTES = 256;

it('gives back what it took, in order, and refuses only when it is nearly full', () => {
  const step = fc.oneof({ weight: 3, arbitrary: fc.uint8Array({ maxLength: 60, size: 'max' }) }, fc.constant('read'));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
      const writer = Ring.withBytes(RING_BYTES);
      const reader = new Ring(writer.buffer);
      let queued = [];
      for (const [id, step] of [...steps, 'read'].entries()) {
        if (step === 'read') {
          const read = [];
          reader.read((socketId, datagram) => read.push([socketId, [...datagram]]));
          expect(read).toEqual(queued);
          queued = [];
        } else if (writer.write(id, step)) {
          queued.push([id, [...step]]);
        } else {
          const used = queued.reduce((sum, [, bytes]) => sum + ringBytesFor(bytes.length), 0);
          expect(used).toBeGreaterThan(RING_BYTES - 2 * ringBytesFor(60) - 16);
        }
        expect(reader.empty).toBe(queued.length === 0);
      }
    }),
    { seed: 1 },
  );
});
