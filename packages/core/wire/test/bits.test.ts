import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BitReader, BitWriter, expand16, golombBits, MalformedError } from '#core/wire';

const uint32 = fc.oneof(fc.nat(40), fc.integer({ min: 0, max: 0xffffffff }), fc.constant(0xffffffff));
const item = fc.oneof(
  fc.record({ form: fc.constant('plain'), value: uint32, size: fc.nat(32) }),
  fc.record({ form: fc.constant('golomb'), value: uint32, size: fc.nat(15) }),
  fc.record({ form: fc.constant('signed'), value: fc.integer(), size: fc.nat(15) }),
);

it('reads back any mix of numbers', () => {
  fc.assert(
    fc.property(fc.array(item, { maxLength: 60 }), (items) => {
      const writer = new BitWriter(1);
      for (const { form, value, size } of items) {
        if (form === 'plain') writer.write(value, size);
        else if (form === 'golomb') writer.writeGolomb(value, size);
        else writer.writeSigned(value, size);
      }
      const reader = new BitReader(writer.bytes());
      for (const { form, value, size } of items) {
        if (form === 'plain') expect(reader.read(size)).toBe(value % 2 ** size);
        else expect(form === 'golomb' ? reader.readGolomb(size) : reader.readSigned(size)).toBe(value);
      }
      expect(reader.bitsLeft).toBeLessThan(8);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('knows the length of a Golomb code', () => {
  fc.assert(
    fc.property(uint32, fc.nat(15), (value, order) => {
      const writer = new BitWriter();
      writer.writeGolomb(value, order);
      expect(writer.bitLength).toBe(golombBits(value, order));
    }),
    { seed: 1 },
  );
});

it('leaves no trace of what was truncated', () => {
  const writer = new BitWriter();
  for (let count = 0; count < 4; count++) writer.write(-1, 32);
  writer.truncate(3);
  for (let count = 0; count < 3; count++) writer.write(0, 23);
  expect([...writer.bytes()]).toEqual([7, 0, 0, 0, 0, 0, 0, 0, 0]);
});

it('refuses to read past the end, or a number out of range', () => {
  expect(() => new BitReader(Uint8Array.of(255)).read(9)).toThrow(MalformedError);
  expect(() => new BitReader(Uint8Array.of(7)).readUpTo(5)).toThrow('7 is out of range');
  expect(() => new BitReader(new Uint8Array(100)).readGolomb()).toThrow(MalformedError);
  expect(() => new BitReader(new Uint8Array(4)).readBytes(2 ** 31)).toThrow(MalformedError);
});

it('expands 16 bits to the nearest number, on either side of a wrap', () => {
  expect(expand16(3, 65_530)).toBe(65_539);
  expect(expand16(65_530, 65_539)).toBe(65_530);
  expect(expand16((2 ** 33 + 5) % 65_536, 2 ** 33)).toBe(2 ** 33 + 5);
});
