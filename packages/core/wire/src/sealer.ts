// A datagram is a header in the clear, a sealed payload and a tag:
//   from a client: type (1), connection id (2), counter (2); from a room: type (1), counter (2).
import { BitReader, expand16 } from './bits.js';
import { MAX_DATAGRAM_BYTES, REPLAY_WINDOW_PACKETS } from './limits.js';
import type { Credentials } from './ticket.js';

/** ChaCha20-Poly1305 as in RFC 8439. Each platform brings its own library. */
export interface Cipher {
  /** Fills `sealed`, which is a tag longer than `plain`. */
  seal(sealed: Uint8Array, plain: Uint8Array, header: Uint8Array, nonce: Uint8Array, key: Uint8Array): void;
  /** Fills `plain`, or returns false if the tag is wrong. */
  open(plain: Uint8Array, sealed: Uint8Array, header: Uint8Array, nonce: Uint8Array, key: Uint8Array): boolean;
}

export type Role = 'client' | 'room';

export const PacketType = { data: 1, hello: 2, challenge: 3, response: 4 } as const;
export type PacketType = (typeof PacketType)[keyof typeof PacketType];

/** Why a datagram was not opened. */
export type Refusal = 'size' | 'type' | 'counter' | 'tag';

const TAG_BYTES = 16;
const HEADER_BYTES = { client: 5, room: 3 } as const;

/** What sealing adds to a payload that `sender` sends. */
export const sealingBytes = (sender: Role): number => HEADER_BYTES[sender] + TAG_BYTES;

/** The checks that need no key, and so come before a connection is looked up. */
export function refuseShape(datagram: Uint8Array, sender: Role): Refusal | undefined {
  if (datagram.length <= sealingBytes(sender) || datagram.length > MAX_DATAGRAM_BYTES) return 'size';
  const type = datagram[0];
  const handshake =
    sender === 'room' ? type === PacketType.challenge : type === PacketType.hello || type === PacketType.response;
  return type === PacketType.data || handshake ? undefined : 'type';
}

export const connectionIdOf = (datagram: Uint8Array): number => datagram[1] | (datagram[2] << 8);

/** Views of one buffer by where they end, each made once, so that a packet allocates none. */
class Views {
  private readonly byEnd: (Uint8Array | undefined)[] = new Array<undefined>(MAX_DATAGRAM_BYTES + 1).fill(undefined);

  constructor(
    private readonly buffer: Uint8Array,
    private readonly start: number,
  ) {}

  upTo(end: number): Uint8Array {
    return (this.byEnd[end] ??= this.buffer.subarray(this.start, end));
  }
}

// Scratch space that every connection of a thread shares: each call is done with it before the next.
const outgoing = new Uint8Array(MAX_DATAGRAM_BYTES);
const incoming = new Uint8Array(MAX_DATAGRAM_BYTES);
const opened = new Uint8Array(MAX_DATAGRAM_BYTES);
const outgoingViews = new Views(outgoing, 0);
const incomingViews = new Views(incoming, 0);
const openedViews = new Views(opened, 0);
const sealedViews = (buffer: Uint8Array): Record<Role, Views> => ({
  client: new Views(buffer, HEADER_BYTES.client),
  room: new Views(buffer, HEADER_BYTES.room),
});
const outgoingSealed = sealedViews(outgoing);
const incomingSealed = sealedViews(incoming);
const nonceWords = new Uint32Array(3);
const nonce = new Uint8Array(nonceWords.buffer);
const payloadReader = new BitReader(opened);

function nonceFor(counter: number): Uint8Array {
  nonceWords[0] = counter;
  nonceWords[1] = counter / 2 ** 32;
  return nonce;
}

/** A gap counts as a loss once this many later packets have come, so that reordering does not. */
const REORDER_PACKETS = 8;
const LOSS_AVERAGE_PACKETS = 128;

/** Seals one end's packets and opens the other's, each once. */
export class Sealer {
  /** The counter of the next packet sealed. */
  nextCounter = 1;
  /** The counter of the packet last opened. */
  openedCounter = 0;
  /** The share of the peer's recent packets that never came. */
  loss = 0;
  private newestCounter = 0;
  private readonly seen = new Float64Array(REPLAY_WINDOW_PACKETS);
  private readonly peer: Role;
  private readonly sendKey: Uint8Array;
  private readonly receiveKey: Uint8Array;

  constructor(
    readonly role: Role,
    private readonly credentials: Credentials,
    private readonly cipher: Cipher,
  ) {
    const { clientKey, serverKey } = credentials;
    this.peer = role === 'room' ? 'client' : 'room';
    [this.sendKey, this.receiveKey] = role === 'room' ? [serverKey, clientKey] : [clientKey, serverKey];
  }

  /** Whether the packet last opened is the newest yet. */
  get openedNewest(): boolean {
    return this.openedCounter === this.newestCounter;
  }

  /** The datagram is valid until the next call, on any connection. */
  seal(type: PacketType, payload: Uint8Array): Uint8Array {
    const counter = this.nextCounter++;
    const headerBytes = HEADER_BYTES[this.role];
    const length = headerBytes + payload.length + TAG_BYTES;
    outgoing[0] = type;
    outgoing[1] = this.credentials.connectionId;
    outgoing[2] = this.credentials.connectionId >> 8;
    outgoing[headerBytes - 2] = counter;
    outgoing[headerBytes - 1] = counter >> 8;
    const header = outgoingViews.upTo(headerBytes);
    this.cipher.seal(outgoingSealed[this.role].upTo(length), payload, header, nonceFor(counter), this.sendKey);
    return outgoingViews.upTo(length);
  }

  /** For a datagram that passed `refuseShape`. The reader is valid until the next call, on any connection. */
  open(datagram: Uint8Array): BitReader | Refusal {
    const headerBytes = HEADER_BYTES[this.peer];
    const counter = expand16(datagram[headerBytes - 2] | (datagram[headerBytes - 1] << 8), this.newestCounter);
    if (counter <= Math.max(0, this.newestCounter - REPLAY_WINDOW_PACKETS) || this.hasSeen(counter)) return 'counter';

    incoming.set(datagram);
    const payload = openedViews.upTo(datagram.length - headerBytes - TAG_BYTES);
    const sealed = incomingSealed[this.peer].upTo(datagram.length);
    if (!this.cipher.open(payload, sealed, incomingViews.upTo(headerBytes), nonceFor(counter), this.receiveKey)) {
      return 'tag';
    }
    this.note(counter);
    payloadReader.rewind(payload.length);
    return payloadReader;
  }

  private hasSeen(counter: number): boolean {
    return this.seen[counter % REPLAY_WINDOW_PACKETS] === counter;
  }

  private note(counter: number): void {
    const firstUnjudged = Math.max(this.newestCounter, counter - LOSS_AVERAGE_PACKETS) + 1 - REORDER_PACKETS;
    for (let judged = Math.max(1, firstUnjudged); judged <= counter - REORDER_PACKETS; judged++) {
      this.loss += ((this.hasSeen(judged) ? 0 : 1) - this.loss) / LOSS_AVERAGE_PACKETS;
    }
    this.seen[counter % REPLAY_WINDOW_PACKETS] = counter;
    this.newestCounter = Math.max(this.newestCounter, counter);
    this.openedCounter = counter;
  }
}
