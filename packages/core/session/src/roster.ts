import type { RemovalReason } from '#core/seats';
import { ABSENT, CONNECTED, HELD, packRole } from '#core/sim';
import type { Schema } from '#core/sim';
import type { RosterEntry } from '#core/wire';
import type { Emitter } from './emitter.js';
import type { SessionEvents } from './types.js';

/** Who is in the room, as a client has been told. */
export class ClientRoster {
  entries: readonly RosterEntry[] = [];
  // By player.
  readonly presence: Uint8Array;
  readonly roles: Uint16Array;
  readonly memberIds: number[];

  constructor(
    maxPlayers: number,
    private readonly events: Emitter<SessionEvents<Schema>>,
  ) {
    this.presence = new Uint8Array(maxPlayers + 1);
    this.roles = new Uint16Array(maxPlayers + 1);
    this.memberIds = Array.from(this.presence, () => 0);
  }

  put(entry: RosterEntry, reason?: RemovalReason): void {
    this.replace([...this.entries.filter(({ id }) => id !== entry.id), entry], reason);
  }

  remove(memberId: number, reason: RemovalReason): void {
    this.replace(
      this.entries.filter(({ id }) => id !== memberId),
      reason,
    );
  }

  replace(entries: readonly RosterEntry[], reason?: RemovalReason): void {
    const before = this.entries;
    this.entries = entries.toSorted((a, b) => a.id - b.id);
    this.presence.fill(ABSENT);
    this.roles.fill(0);
    this.memberIds.fill(0);
    for (const entry of entries.filter(({ player }) => player !== 0)) {
      this.presence[entry.player] = entry.connected ? CONNECTED : HELD;
      this.roles[entry.player] = packRole(entry);
      this.memberIds[entry.player] = entry.id;
    }
    for (const player of playersMissing(before, entries)) this.events.emit('leave', player, reason);
    for (const player of playersMissing(entries, before)) this.events.emit('join', player);
    this.events.emit('roster', this.entries, reason);
  }
}

/** The players of `entries` who are not among `others`. */
function playersMissing(entries: readonly RosterEntry[], others: readonly RosterEntry[]): number[] {
  const ids = new Set(others.map(({ id }) => id));
  return entries.filter(({ id, player }) => player !== 0 && !ids.has(id)).map(({ player }) => player);
}
