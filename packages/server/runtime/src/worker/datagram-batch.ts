import koffi from 'koffi';
import type { Peer } from '#core/room';
import { MAX_DATAGRAM_BYTES } from '#core/wire';

// The memory that the kernel is shown is an array of `struct mmsghdr`, and then an entry for each of those: its
// `struct iovec`, its address and its payload. These are offsets in bytes.
const HEADER = { name: 0, nameLength: 8, vector: 16, vectorLength: 24, receivedLength: 56, size: 64 };
/**
 * A payload has room for more than any valid one, so that one which was cut short is still too long. An entry's size is
 * a multiple of 8, since its fields are written as aligned words.
 */
const ENTRY = { base: 0, length: 8, name: 16, payload: 48, size: 48 + 8 * Math.ceil((MAX_DATAGRAM_BYTES + 1) / 8) };
/** A `sockaddr_in6`, which is the longer kind. */
const NAME_BYTES = 28;
const REMEMBERED_PEERS = 256;

/** The arguments of one `recvmmsg` or `sendmmsg`. A peer's `address` is its `sockaddr`, two bytes a character. */
export class DatagramBatch {
  /** Of the first header. */
  readonly pointer: bigint;
  private readonly bytes: Uint8Array;
  private readonly halves: Uint16Array;
  private readonly words: Int32Array;
  private readonly peers = new Array<Peer | undefined>(REMEMBERED_PEERS).fill(undefined);

  constructor(readonly capacity: number) {
    const buffer = new ArrayBuffer(this.entryAt(capacity));
    this.bytes = new Uint8Array(buffer);
    this.halves = new Uint16Array(buffer);
    this.words = new Int32Array(buffer);
    // V8 never moves the bytes of a buffer that was made as one, and this object keeps it alive.
    this.pointer = koffi.address(this.bytes);

    const view = new DataView(buffer);
    const point = (at: number, to: number): void => view.setBigUint64(at, this.pointer + BigInt(to), true);
    for (let index = 0; index < capacity; index++) {
      const [header, entry] = [index * HEADER.size, this.entryAt(index)];
      point(header + HEADER.name, entry + ENTRY.name);
      point(header + HEADER.vector, entry);
      point(entry + ENTRY.base, entry + ENTRY.payload);
      view.setInt32(header + HEADER.nameLength, NAME_BYTES, true);
      view.setInt32(header + HEADER.vectorLength, 1, true);
      view.setInt32(entry + ENTRY.length, ENTRY.size - ENTRY.payload, true);
    }
  }

  pointerTo(index: number): bigint {
    return index === 0 ? this.pointer : this.pointer + BigInt(index * HEADER.size);
  }

  put(index: number, datagram: Uint8Array, { address }: Peer): void {
    const entry = this.entryAt(index);
    const name = (entry + ENTRY.name) >> 1;
    for (let half = 0; half < address.length; half++) this.halves[name + half] = address.charCodeAt(half);
    this.words[(entry + ENTRY.length) >> 2] = datagram.length;
    this.bytes.set(datagram, entry + ENTRY.payload);
  }

  datagram(index: number): Uint8Array {
    const start = this.entryAt(index) + ENTRY.payload;
    return this.bytes.subarray(start, start + this.words[(index * HEADER.size + HEADER.receivedLength) >> 2]);
  }

  /** Call it for each datagram received: it also gives the kernel back the room for the next address. */
  takeSender(index: number): Peer {
    const halves = this.halves;
    const lengthAt = (index * HEADER.size + HEADER.nameLength) >> 2;
    const length = this.words[lengthAt] >> 1;
    this.words[lengthAt] = NAME_BYTES;

    const name = (this.entryAt(index) + ENTRY.name) >> 1;
    const port = (this.bytes[2 * name + 2] << 8) | this.bytes[2 * name + 3];
    const known = this.peers[port % REMEMBERED_PEERS];
    let same = known?.address.length === length;
    for (let half = 0; same && half < length; half++) same = known!.address.charCodeAt(half) === halves[name + half];
    if (same) return known!;
    return (this.peers[port % REMEMBERED_PEERS] = {
      address: String.fromCharCode(...halves.subarray(name, name + length)),
      port,
    });
  }

  private entryAt(index: number): number {
    return this.capacity * HEADER.size + index * ENTRY.size;
  }
}
