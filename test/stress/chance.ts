import { seededRandom } from '#core/sim';

const EDGE_BYTES = [0, 1, 0x7f, 0x80, 0xff];
/** Undefined takes a member away. */
const EDGE_VALUES = [
  [undefined, null, true, false, [], {}, [null], [[]], [{}], { toString: 0 }, { length: 1e9 }],
  [0, 1, 2, -1, 0.5, 255, 256, 65_536, 2 ** 31, 2 ** 32, 2 ** 53 - 1, -(2 ** 53), 1e308],
  ['', ' ', '1', '__proto__', 'constructor', '../x', 'a:b', '\0', '\r\n', '\ud800', 'é'.repeat(200)],
];

export class Chance {
  readonly random: () => number;

  constructor(seed) {
    this.random = seededRandom(seed);
  }

  below(count) {
    return Math.floor(this.random() * count);
  }

  /** Both ends included. */
  between(least, most) {
    return least + this.below(most - least + 1);
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  bytes(count) {
    return Uint8Array.from({ length: count }, () => this.below(256));
  }

  /** Of `[weight, item]` pairs. */
  weighted(choices) {
    let left = this.random() * choices.reduce((sum, [weight]) => sum + weight, 0);
    return choices.find(([weight]) => (left -= weight) < 0)[1];
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** A copy with one or more faults, of at most `maxLength` bytes. */
  mutate(original, maxLength = Infinity) {
    let bytes = new Uint8Array(original);
    do bytes = this.mutateOnce(bytes);
    while (this.below(3) === 0);
    return bytes.length > maxLength ? bytes.subarray(0, maxLength) : bytes;
  }

  /** A copy in which one or more values, at any depth, are replaced. Mutated bytes would seldom still be JSON. */
  mutateJson(original) {
    const root = { value: JSON.parse(JSON.stringify(original)) };
    const placesIn = (holder) =>
      Object.entries(holder).flatMap(([key, value]) => [
        [holder, key],
        ...(value === Object(value) ? placesIn(value) : []),
      ]);
    do {
      const places = placesIn(root);
      const [[holder, key], [otherHolder, otherKey]] = [this.pick(places), this.pick(places)];
      const sameType = EDGE_VALUES[Math.max(0, ['', 'number', 'string'].indexOf(typeof holder[key]))];
      const value = this.pick([sameType, sameType, this.pick(EDGE_VALUES), [otherHolder[otherKey]]]);
      holder[key] = structuredClone(this.pick(value));
    } while (this.oneIn(4));
    return JSON.parse(JSON.stringify(root.value ?? null));
  }

  /** The bytes of its JSON, mutated in either way. */
  mutateJsonText(original) {
    const bytesOf = (value) => Buffer.from(JSON.stringify(value));
    return this.oneIn(4) ? Buffer.from(this.mutate(bytesOf(original))) : bytesOf(this.mutateJson(original));
  }

  private mutateOnce(bytes) {
    const at = this.below(bytes.length);
    const kind = this.below(12);
    if (kind < 4) bytes[at] ^= 1 << this.below(8);
    else if (kind < 6) bytes[at] = this.below(256);
    // Long runs of zeros are the largest numbers in a Golomb code, and runs of ones in a varint.
    else if (kind < 8) bytes.fill(this.pick(EDGE_BYTES), at, at + 1 + this.below(5));
    else if (kind === 8) return bytes.subarray(0, at + 1);
    else if (kind === 9) bytes.copyWithin(at, this.below(bytes.length));
    else if (kind === 10)
      for (let to = at; to < bytes.length; to++) bytes[to] = (bytes[to] >> 1) | (bytes[to + 1] << 7);
    else {
      const longer = new Uint8Array(bytes.length + 1 + this.below(24));
      longer.set(bytes);
      for (let to = bytes.length; to < longer.length; to++) longer[to] = this.below(256);
      return longer;
    }
    return bytes;
  }
}
