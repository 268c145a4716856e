import type { RemovalReason } from '#core/seats';
import { ABSENT, CONNECTED, HELD } from '#core/sim';
import type { Schema } from '#core/sim';
import type { RosterEntry } from '#core/wire';
import type { Emitter } from './emitter.js';
import type { SessionEvents } from './types.js';

/** Who is in the room, as a client has been told. */
export class ClientRoster {
  entries: readonly RosterEntry[] = [];
  /** By player. */
  readonly presence: Uint8Array;

  constructor(
    maxPlayers: number,
    private readonly events: Emitter<SessionEvents<Schema>>,
  ) {
    this.presence = new Uint8Array(maxPlayers + 1);
  }

  put(entry: RosterEntry): void {
    this.replace([...this.entries.filter(({ id }) => id !== entry.id), entry]);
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
    for (const { player, connected } of entries) if (player !== 0) this.presence[player] = connected ? CONNECTED : HELD;
    for (const player of playersMissing(before, entries)) this.events.emit('leave', player, reason);
    for (const player of playersMissing(entries, before)) this.events.emit('join', player);
    this.events.emit('roster', this.entries);
  }
}

/** The players of `entries` who are not among `others`. */
function playersMissing(entries: readonly RosterEntry[], others: readonly RosterEntry[]): number[] {
  const ids = new Set(others.map(({ id }) => id));
  return entries.filter(({ id, player }) => player !== 0 && !ids.has(id)).map(({ player }) => player);
}
