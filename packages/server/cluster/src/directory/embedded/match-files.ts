// A match's replay and its two checkpoints. They are written every second, so the files stay open and each write is
// one call. Checkpoints take turns at two files, so one is whole whatever happens to the other.
// A checkpoint's file holds its sequence number, its length and its bytes.
import { constants } from 'node:fs';
import { open, readFile, rm, type FileHandle } from 'node:fs/promises';
import { PRIVATE_FILE, unlessMissing } from './disk.js';

const SLOTS = ['.checkpoint-0', '.checkpoint-1'];
const REPLAY = '.replay';
const LENGTH_AT = 4;
const HEADER_BYTES = 8;

export class MatchFiles {
  private readonly handles = new Map<string, FileHandle>();
  private nextSequence: number | undefined;

  /** `stem` is their path without its ending. */
  constructor(private readonly stem: string) {}

  get replayPath(): string {
    return this.stem + REPLAY;
  }

  async writeCheckpoint(checkpoint: Uint8Array): Promise<void> {
    const sequence = this.nextSequence ?? ((await this.readSlots())[0]?.sequence ?? -1) + 1;
    const bytes = Buffer.concat([Buffer.alloc(HEADER_BYTES), checkpoint]);
    bytes.writeInt32LE(sequence | 0, 0);
    bytes.writeUInt32LE(checkpoint.length, LENGTH_AT);
    // If this write fails, the next goes to the same file and spares the other.
    this.nextSequence = sequence;
    await this.write(SLOTS[sequence & 1], 0, bytes);
    this.nextSequence++;
  }

  /** The newest first. */
  async readCheckpoints(): Promise<Uint8Array[]> {
    return (await this.readSlots()).map(({ checkpoint }) => checkpoint);
  }

  writeReplay(offset: number, bytes: Uint8Array): Promise<void> {
    return this.write(REPLAY, offset, bytes);
  }

  async readReplay(offset: number, length: number): Promise<Uint8Array> {
    const file = await unlessMissing(open(this.replayPath));
    if (!file) return new Uint8Array();
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset).finally(() => file.close());
    return buffer.subarray(0, bytesRead);
  }

  async removeCheckpoints(): Promise<void> {
    await this.close();
    for (const slot of SLOTS) await rm(this.stem + slot, { force: true });
  }

  async removeReplay(): Promise<void> {
    await this.close();
    await rm(this.replayPath, { force: true });
  }

  async close(): Promise<void> {
    const handles = [...this.handles.values()];
    this.handles.clear();
    await Promise.all(handles.map((handle) => handle.close()));
  }

  private async readSlots(): Promise<{ sequence: number; checkpoint: Uint8Array }[]> {
    const files = await Promise.all(SLOTS.map((slot) => unlessMissing(readFile(this.stem + slot))));
    return files
      .flatMap((file) => {
        if (!file || file.length < HEADER_BYTES) return [];
        const checkpoint = file.subarray(HEADER_BYTES, HEADER_BYTES + file.readUInt32LE(LENGTH_AT));
        return { sequence: file.readInt32LE(0), checkpoint };
      })
      .sort((a, b) => b.sequence - a.sequence);
  }

  private async write(ending: string, offset: number, bytes: Uint8Array): Promise<void> {
    let file = this.handles.get(ending);
    if (!file) {
      file = await open(this.stem + ending, constants.O_WRONLY | constants.O_CREAT, PRIVATE_FILE);
      this.handles.set(ending, file);
    }
    // A disk that is nearly full takes a part, and fails only at the next write.
    for (let done = 0; done < bytes.length;) {
      done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
    }
  }
}
