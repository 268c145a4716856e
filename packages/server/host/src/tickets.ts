import type { WebSocket } from 'ws';
import { MAX_SPECTATORS, type Member } from '#core/seats';
import { newCredentials, type Credentials } from '#core/wire';
import type { HostContext } from './context.js';
import { GOODBYE_MS, MAX_RELAY_SOCKETS_PER_SEAT } from './limits.js';

const CONNECTION_IDS = 0xffff;

interface Slot {
  memberId: number | undefined;
  tickets: number;
  sockets: Set<WebSocket>;
}

/**
 * Each member's way into one match: tickets and relay sockets. A member's slot has connection ids of its own, so that
 * however many tickets one player asks for, none has the id of another's connection.
 */
export class TicketIssuer {
  private readonly slots: Slot[] = [];
  private readonly idsPerSlot: number;

  constructor(
    private readonly host: Pick<HostContext, 'clock' | 'randomBytes'>,
    maxPlayers: number,
  ) {
    this.idsPerSlot = Math.floor(CONNECTION_IDS / (maxPlayers + MAX_SPECTATORS));
  }

  newCredentials(memberId: number): Credentials {
    const { idsPerSlot } = this;
    const slot = this.slotOf(memberId);
    return newCredentials(
      this.host.randomBytes,
      1 + this.slots.indexOf(slot) * idsPerSlot + (slot.tickets++ % idsPerSlot),
    );
  }

  addSocket(memberId: number, socket: WebSocket): void {
    const { sockets } = this.slotOf(memberId);
    if (sockets.size >= MAX_RELAY_SOCKETS_PER_SEAT) {
      const [oldest] = sockets;
      sockets.delete(oldest);
      oldest.terminate();
    }
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  }

  /** Frees the slots of those who have gone. */
  keepOnly(members: readonly Member[]): void {
    const ids = new Set(members.flatMap(({ id, bot }) => (bot ? [] : id)));
    for (const slot of this.slots) {
      if (slot.memberId === undefined || ids.has(slot.memberId)) continue;
      for (const socket of slot.sockets) this.host.clock.after(GOODBYE_MS, () => socket.terminate());
      slot.memberId = undefined;
      slot.sockets = new Set();
    }
  }

  private slotOf(memberId: number): Slot {
    let slot = this.slots.find((other) => other.memberId === memberId) ?? this.slots.find((other) => !other.memberId);
    if (!slot) this.slots.push((slot = { memberId, tickets: 0, sockets: new Set() }));
    slot.memberId = memberId;
    return slot;
  }
}
