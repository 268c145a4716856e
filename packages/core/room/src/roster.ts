import type { Lineup, Member, RemovalReason } from '#core/seats';
import { encodeControl } from '#core/wire';
import type { RoomControl, RosterEntry } from '#core/wire';
import { TokenBucket } from './token-bucket.js';
import type { ServerConnection } from './connection.js';
import { CHAT_BURST, CHAT_BURST_BYTES, CHAT_BYTES_PER_SECOND, CHAT_LINES_PER_SECOND } from './limits.js';

export interface Participant {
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
  private readonly byId = new Map<number, Participant>();

  all(): Participant[] {
    return [...this.byId.values()];
  }

  get(memberId: number): Participant | undefined {
    return this.byId.get(memberId);
  }

  connectedBy(connection: ServerConnection): Participant | undefined {
    return this.all().find((participant) => participant.connection === connection);
  }

  entries(): RosterEntry[] {
    return this.all().map((participant) => this.entryOf(participant));
  }

  isBot({ member, connection }: Participant): boolean {
    return member.bot || (this.takesOver && member.player !== 0 && !connection);
  }

  /** From now on a bot plays for whoever has no connection. */
  startTakingOver(): void {
    this.takesOver = true;
    for (const participant of this.all()) {
      if (!participant.member.bot && this.isBot(participant))
        this.changed({ type: 'member', member: this.entryOf(participant) });
    }
  }

  /** Adds the members who have entered, and removes those who have gone. */
  follow({ members, removed }: Lineup): void {
    const ids = new Set(members.map(({ id }) => id));
    const gone = this.all().filter(({ member }) => !ids.has(member.id));
    for (const { member } of gone) this.byId.delete(member.id);
    for (const { member } of gone) this.changed({ type: 'gone', id: member.id, reason: removed[member.id] ?? 'left' });
    for (const member of members) {
      const participant = this.byId.get(member.id);
      if (participant || member.entered) this.put(member, participant?.connection, removed[member.id]);
    }
  }

  /** Adds the member if they are new, and broadcasts any change. The caller sends a new connection its welcome. */
  put(member: Member, connection: ServerConnection | undefined, reason?: RemovalReason): void {
    const known = this.byId.get(member.id);
    const before = known && JSON.stringify(this.entryOf(known));
    const isNewConnection = known?.connection !== connection;
    const participant = Object.assign(known ?? newBuckets(), { member, connection });
    this.byId.set(member.id, participant);
    const entry = this.entryOf(participant);
    if (JSON.stringify(entry) !== before)
      this.changed({ type: 'member', member: entry, reason }, isNewConnection ? participant : undefined);
  }

  private changed(control: RoomControl, except?: Participant): void {
    this.version++;
    this.broadcast(control, except);
  }

  broadcast(control: RoomControl | Uint8Array, except?: Participant): void {
    const message = control instanceof Uint8Array ? control : encodeControl(control);
    for (const participant of this.byId.values()) if (participant !== except) participant.connection?.tell(message);
  }

  private entryOf(participant: Participant): RosterEntry {
    const { id, player, name, creator, team, ready } = participant.member;
    const bot = this.isBot(participant);
    return { id, player, name, creator, connected: bot || participant.connection !== undefined, team, ready, bot };
  }
}

const newBuckets = (): Pick<Participant, 'chatLines' | 'chatBytes'> => ({
  chatLines: new TokenBucket(CHAT_LINES_PER_SECOND, CHAT_BURST),
  chatBytes: new TokenBucket(CHAT_BYTES_PER_SECOND, CHAT_BURST_BYTES),
});
