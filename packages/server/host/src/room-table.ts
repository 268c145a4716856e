import { KeyedMutex, NotOwnerError } from '#server/cluster';
import { MAX_REMEMBERED_ENDS, MAX_UNWRITTEN_ENDS } from './limits.js';
import type { HostedRoom } from './room.js';

/** A host's rooms, with its latest ended ones. Calls for a room wait while it is starting or changing hands. */
export class RoomTable {
  /** The count of restores in a row of each room that is on its way into the table. */
  readonly arriving = new Map<string, number>();
  /** The ended ones are in the order of their ends. */
  private readonly rooms = new Map<string, HostedRoom>();
  private readonly busy = new KeyedMutex();

  /** Those that have not ended. */
  get openRooms(): HostedRoom[] {
    return this.all.filter(({ record }) => !record.end);
  }

  get all(): HostedRoom[] {
    return [...this.rooms.values()];
  }

  get isIdle(): boolean {
    return this.openRooms.length === 0 && this.busy.size === 0;
  }

  peek(id: string): HostedRoom | undefined {
    return this.rooms.get(id);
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

  /** Called when its match has started, and again when it has ended. */
  add(room: HostedRoom): void {
    this.rooms.delete(room.record.id);
    this.rooms.set(room.record.id, room);
    const ended = this.all.filter(({ record }) => record.end);
    for (const [index, old] of ended.slice(0, -MAX_REMEMBERED_ENDS).entries()) {
      if (old.writer.hasStoredEnd || ended.length - index > MAX_UNWRITTEN_ENDS) old.releaseOwnership();
    }
  }

  remove(room: HostedRoom): void {
    if (this.peek(room.record.id) === room) this.rooms.delete(room.record.id);
  }
}
