// What the admin API answers with, and how the command finds it.
import { z } from 'zod';
import { Room, RoomStats } from './rooms.js';

/** Where the directory keeps the admin token, when none is given. */
export const ADMIN_TOKEN_KEY = 'admin-token';

export const AdminHost = z.object({
  id: z.string(),
  address: z.string(),
  draining: z.boolean(),
  rooms: z.int(),
  maxRooms: z.int(),
  headroom: z.number().describe('From 0, when it takes no new room, to 1'),
  drainObstacle: z.string().optional().describe('Why the other hosts cannot take all of its rooms now'),
});
export type AdminHost = z.infer<typeof AdminHost>;

export const AdminRoom = Room.extend({
  asleep: z.boolean().describe('It has no thread or port until somebody needs it'),
  error: z.string().optional().describe('What the rules threw'),
  stats: RoomStats.optional().describe('Running totals; missing if its host did not answer'),
});
export type AdminRoom = z.infer<typeof AdminRoom>;

export const AdminHosts = z.object({
  hosts: z.array(AdminHost),
  directoryUp: z.boolean().describe('If false, the lists of hosts and rooms are as they were when Redis last answered'),
});
export type AdminHosts = z.infer<typeof AdminHosts>;

export const AdminDeliveries = z.object({
  total: z.int().describe('Results that the webhook or the hook has yet to take'),
  deliveries: z
    .array(z.object({ room: z.string(), game: z.string(), endedAt: z.number(), nextAttemptAt: z.number() }))
    .describe('Those that are tried soonest'),
});
export type AdminDeliveries = z.infer<typeof AdminDeliveries>;

export const RetryRequest = z.strictObject({ room: z.string().max(100).optional().describe('Default: every one') });
export const Retried = z.object({ retried: z.int() });

export const AdminRooms = z.object({ rooms: z.array(AdminRoom), next: z.string().nullable() });
export type AdminRooms = z.infer<typeof AdminRooms>;

/** A server that was given one address to bind answers on no other. */
export const isOneAddress = (bind: string | undefined): bind is string => !!bind && bind !== '0.0.0.0' && bind !== '::';

/** Where a server with these settings is found from its own machine. */
export function localUrl(bind: string | undefined, port: number | string): string {
  const host = isOneAddress(bind) ? bind : 'localhost';
  return `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
}
