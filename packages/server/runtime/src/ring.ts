const READ_AT = 0;
const WRITE_AT = 1;
const FIRST_RECORD = 2;
const HEADER_WORDS = 2;
/** In place of a length: the next record did not fit before the end, and is at the beginning. */
const WRAP = -1;

/** Records begin on a multiple of 8 bytes, since shared memory is otherwise copied a byte at a time. */
const wordsFor = (bytes: number): number => HEADER_WORDS + 2 * ((bytes + 7) >> 3);

/** What a datagram of this length takes up in a ring. */
export const ringBytesFor = (bytes: number): number => wordsFor(bytes) * 4;

/**
 * A bounded queue of datagrams in shared memory, for one writer and one reader, neither of whom ever waits.
 * A record is its length, its socket's id and its bytes, and always lies in one piece.
 */
export class Ring {
  private readonly words: Int32Array;
  private readonly bytes: Uint8Array;

  static withBytes(bytes: number): Ring {
    const ring = new Ring(new SharedArrayBuffer(bytes));
    ring.words.fill(FIRST_RECORD, READ_AT, WRITE_AT + 1);
    return ring;
  }

  constructor(readonly buffer: SharedArrayBuffer) {
    this.words = new Int32Array(buffer);
    this.bytes = new Uint8Array(buffer);
  }

  get empty(): boolean {
    return Atomics.load(this.words, READ_AT) === Atomics.load(this.words, WRITE_AT);
  }

  /** False if there is no room. */
  write(socketId: number, datagram: Uint8Array): boolean {
    const words = this.words;
    const size = wordsFor(datagram.length);
    const readAt = Atomics.load(words, READ_AT);
    let at = words[WRITE_AT];
    // The writer never catches up with the reader, or a full ring would look empty.
    if (at < readAt) {
      if (at + size >= readAt) return false;
    } else if (at + size >= words.length) {
      if (FIRST_RECORD + size >= readAt) return false;
      words[at] = WRAP;
      at = FIRST_RECORD;
    }
    words[at] = datagram.length;
    words[at + 1] = socketId;
    this.bytes.set(datagram, (at + HEADER_WORDS) * 4);
    Atomics.store(words, WRITE_AT, at + size);
    return true;
  }

  /** Takes what had been written when it was called. Each datagram is valid only until `take` returns. */
  read(take: (socketId: number, datagram: Uint8Array) => void): void {
    const words = this.words;
    const end = Atomics.load(words, WRITE_AT);
    let at = words[READ_AT];
    while (at !== end) {
      if (words[at] === WRAP) at = FIRST_RECORD;
      const length = words[at];
      take(words[at + 1], new Uint8Array(this.buffer, (at + HEADER_WORDS) * 4, length));
      at += wordsFor(length);
    }
    Atomics.store(words, READ_AT, at);
  }
}
