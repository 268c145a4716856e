import { LobbyError } from './http.js';

const MAX_REMEMBERED_TICKETS = 10_000;

/** A second connection with the same keys would repeat their nonces. */
const usedTickets = new Set<string>();

export function spendTicket(ticket: string): void {
  if (usedTickets.has(ticket))
    throw new LobbyError('bad_request', 0, 'This ticket has been used: rejoin to get a new one.');
  usedTickets.add(ticket);
  if (usedTickets.size > MAX_REMEMBERED_TICKETS) usedTickets.delete(usedTickets.values().next().value!);
}
