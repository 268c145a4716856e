import type { Lineup, Member, RemovalReason } from '#core/seats';
import { encodeControl } from '#core/wire';
import type { RoomControl, RosterEntry } from '#core/wire';
import { TokenBucket } from './token-bucket.js';
import type { ServerConnection } from './connection.js';
import { CHAT_BURST, CHAT_BURST_BYTES, CHAT_BYTES_PER_SECOND, CHAT_LINES_PER_SECOND } from './limits.js';

export interface Attendee {
  member: Member;
  /** Undefined while their seat is held. */
  connection: ServerConnection | undefined;
  readonly chatLines: TokenBucket;
  readonly chatBytes: TokenBucket;
}

/** Those who have come into the room and not left it, and what they are told of each other. */
export class Roster {
  /** Rises with every change. */
  version = 0;
  private takesOver = false;
  private readonly byId = new Map<number, Attendee>();

  all(): Attendee[] {
    return [...this.byId.values()];
  }

  get(memberId: number): Attendee | undefined {
    return this.byId.get(memberId);
  }

  connectedBy(connection: ServerConnection): Attendee | undefined {
    return this.all().find((attendee) => attendee.connection === connection);
  }

  entries(): RosterEntry[] {
    return this.all().map((attendee) => this.entryOf(attendee));
  }

  isBot({ member, connection }: Attendee): boolean {
    return member.bot || (this.takesOver && member.player !== 0 && !connection);
  }

  /** From now on a bot plays for whoever has no connection. */
  startTakingOver(): void {
    this.takesOver = true;
    for (const attendee of this.all()) {
      if (!attendee.member.bot && this.isBot(attendee))
        this.changed({ type: 'member', member: this.entryOf(attendee) });
    }
  }

  /** Adds the members who have entered, and removes those who have gone. */
  follow({ members, removed }: Lineup): void {
    const ids = new Set(members.map(({ id }) => id));
    const gone = this.all().filter(({ member }) => !ids.has(member.id));
    for (const { member } of gone) this.byId.delete(member.id);
    for (const { member } of gone) this.changed({ type: 'gone', id: member.id, reason: removed[member.id] ?? 'left' });
    for (const member of members) {
      const attendee = this.byId.get(member.id);
      if (attendee || member.entered) this.put(member, attendee?.connection, removed[member.id]);
    }
  }

  /** Adds the member if they are new, and broadcasts any change. The caller sends a new connection its welcome. */
  put(member: Member, connection: ServerConnection | undefined, reason?: RemovalReason): void {
    const known = this.byId.get(member.id);
    const before = known && JSON.stringify(this.entryOf(known));
    const isNewConnection = known?.connection !== connection;
    const attendee = Object.assign(known ?? newBuckets(), { member, connection });
    this.byId.set(member.id, attendee);
    const entry = this.entryOf(attendee);
    if (JSON.stringify(entry) !== before)
      this.changed({ type: 'member', member: entry, reason }, isNewConnection ? attendee : undefined);
  }

  private changed(control: RoomControl, except?: Attendee): void {
    this.version++;
    this.broadcast(control, except);
  }

  broadcast(control: RoomControl | Uint8Array, except?: Attendee): void {
    const message = control instanceof Uint8Array ? control : encodeControl(control);
    for (const attendee of this.byId.values()) if (attendee !== except) attendee.connection?.tell(message);
  }

  private entryOf(attendee: Attendee): RosterEntry {
    const { id, player, name, creator, team, ready } = attendee.member;
    const bot = this.isBot(attendee);
    return { id, player, name, creator, connected: bot || attendee.connection !== undefined, team, ready, bot };
  }
}

const newBuckets = (): Pick<Attendee, 'chatLines' | 'chatBytes'> => ({
  chatLines: new TokenBucket(CHAT_LINES_PER_SECOND, CHAT_BURST),
  chatBytes: new TokenBucket(CHAT_BYTES_PER_SECOND, CHAT_BURST_BYTES),
});
