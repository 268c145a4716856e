import { LobbyError } from './http.js';
import type { Environment } from './platform.js';

const MAX_REMEMBERED_TICKETS = 10_000;

/** A second connection with the same keys would repeat their nonces. */
export function spendTicket({ spentTickets }: Environment, ticket: string): void {
  if (spentTickets.has(ticket))
    throw new LobbyError('bad_request', 0, 'This ticket has been used: rejoin to get a new one.');
  spentTickets.add(ticket);
  if (spentTickets.size > MAX_REMEMBERED_TICKETS) spentTickets.delete(spentTickets.values().next().value!);
}
