import { KeyedMutex, NotOwnerError } from '#server/cluster';
import { MAX_REMEMBERED_ENDS, MAX_UNWRITTEN_ENDS } from './limits.js';
import type { HostedRoom } from './room.js';

/** A host's rooms, with its latest ended ones. Calls for a room wait while it is starting or changing hands. */
export class RoomTable {
  private readonly open = new Map<string, HostedRoom>();
  private readonly ended = new Map<string, HostedRoom>();
  private readonly busy = new KeyedMutex();

  /** Those that have not ended. */
  get openRooms(): HostedRoom[] {
    return [...this.open.values()];
  }

  get all(): HostedRoom[] {
    return [...this.open.values(), ...this.ended.values()];
  }

  get isIdle(): boolean {
    return this.open.size === 0 && this.busy.size === 0;
  }

  peek(id: string): HostedRoom | undefined {
    return this.open.get(id) ?? this.ended.get(id);
  }

  /** Calls `act` at a moment when nothing else is being done to the room. */
  async use<T>(id: string, act: (room: HostedRoom) => T | Promise<T>): Promise<T> {
    while (this.busy.isLocked(id)) await this.busy.idle(id);
    const room = this.peek(id);
    if (!room) throw new NotOwnerError();
    return act(room);
  }

  /** Holds back every other use of that id until `work` is done. */
  exclusively<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.busy.run(id, work);
  }

  settled(): Promise<void> {
    return this.busy.idle();
  }

  add(room: HostedRoom): void {
    this.open.set(room.record.id, room);
  }

  markEnded(room: HostedRoom): void {
    this.open.delete(room.record.id);
    this.ended.set(room.record.id, room);
    for (const old of [...this.ended.values()].slice(0, -MAX_REMEMBERED_ENDS)) {
      if (old.writer.hasStoredEnd || this.ended.size > MAX_UNWRITTEN_ENDS) old.releaseOwnership();
    }
  }

  remove(room: HostedRoom): void {
    const { id } = room.record;
    if (this.peek(id) !== room) return;
    this.open.delete(id);
    this.ended.delete(id);
  }
}
