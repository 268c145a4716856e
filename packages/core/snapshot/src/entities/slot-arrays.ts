/** Enough for all of one client's arrays. */
const BUFFER_BYTES_PER_SLOT = 24;

interface ArrayType<T> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
}

/**
 * Makes arrays with an element for each entity slot, several to a buffer. A world seldom uses its high slots, and the
 * untouched pages of a large buffer take no memory, whereas the allocator writes zeros all over a small one.
 */
export class SlotArrays {
  private buffer = new ArrayBuffer(0);
  private usedBytes = 0;
  /** Rounded up, so that every array is aligned. */
  private readonly stride: number;

  constructor(private readonly slotCount: number) {
    this.stride = (slotCount + 3) & ~3;
  }

  take<T>(type: ArrayType<T>): T {
    const bytes = this.stride * type.BYTES_PER_ELEMENT;
    if (this.usedBytes + bytes > this.buffer.byteLength) {
      this.buffer = new ArrayBuffer(this.stride * BUFFER_BYTES_PER_SLOT);
      this.usedBytes = 0;
    }
    this.usedBytes += bytes;
    return new type(this.buffer, this.usedBytes - bytes, this.slotCount);
  }
}
