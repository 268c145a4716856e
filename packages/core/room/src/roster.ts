import { encodeControl } from '#core/wire';
import type { RoomControl, RosterEntry } from '#core/wire';
import { TokenBucket } from './token-bucket.js';
import type { Connection } from './connection.js';
import type { Member } from './contract.js';
import { CHAT_BURST, CHAT_BURST_BYTES, CHAT_BYTES_PER_SECOND, CHAT_LINES_PER_SECOND } from './limits.js';

export interface Attendee {
  readonly member: Member;
  /** Undefined while their seat is held. */
  connection: Connection | undefined;
  readonly chatLines: TokenBucket;
  readonly chatBytes: TokenBucket;
}

/** Those who have come into the room and not left it, and what they are told of each other. */
export class Roster {
  /** Rises with every change. */
  version = 0;
  private readonly byId = new Map<number, Attendee>();

  get connectedPlayers(): number {
    return this.all().filter(({ member, connection }) => member.player !== 0 && connection).length;
  }

  all(): Attendee[] {
    return [...this.byId.values()];
  }

  get(memberId: number): Attendee | undefined {
    return this.byId.get(memberId);
  }

  seatedAs(player: number): Attendee | undefined {
    return this.all().find(({ member }) => member.player === player);
  }

  entries(): RosterEntry[] {
    return this.all().map(entryOf);
  }

  /** Adds the member if they are new. The others are told; the member's own welcome is the caller's. */
  setConnection(member: Member, connection: Connection | undefined): void {
    const attendee = this.byId.get(member.id) ?? {
      member,
      connection,
      chatLines: new TokenBucket(CHAT_LINES_PER_SECOND, CHAT_BURST),
      chatBytes: new TokenBucket(CHAT_BYTES_PER_SECOND, CHAT_BURST_BYTES),
    };
    attendee.connection = connection;
    this.byId.set(member.id, attendee);
    this.version++;
    this.broadcast({ type: 'member', member: entryOf(attendee) }, attendee);
  }

  remove(memberId: number): void {
    this.byId.delete(memberId);
    this.version++;
    this.broadcast({ type: 'gone', id: memberId });
  }

  /** Returns false if the member has said too much of late. */
  say({ member, chatLines, chatBytes }: Attendee, typed: string, nowMs: number): boolean {
    if (!chatLines.take(nowMs)) return false;
    // Control characters would act on a terminal that shows the line.
    const text = typed.replace(/\p{Cc}+/gu, ' ').trim();
    const message = encodeControl({ type: 'chat', line: { player: member.player, name: member.name, text } });
    if (!chatBytes.take(nowMs, message.length)) return false;
    if (text !== '') this.broadcast(message);
    return true;
  }

  broadcast(control: RoomControl | Uint8Array, except?: Attendee): void {
    const message = control instanceof Uint8Array ? control : encodeControl(control);
    for (const attendee of this.byId.values()) if (attendee !== except) attendee.connection?.tell(message);
  }
}

function entryOf({ member: { id, player, name, creator }, connection }: Attendee): RosterEntry {
  return { id, player, name, creator, connected: connection !== undefined };
}
