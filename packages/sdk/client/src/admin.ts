import type { AdminHost, AdminHosts, AdminRooms, PageFilter } from '#core/api';
import { PAGE } from './answers.js';
import { Http } from './http.js';
import { systemEnvironment } from './platform.js';

/** What an operator can do. A call that fails rejects with a `LobbyError`. */
export interface Admin {
  hosts(): Promise<AdminHost[]>;
  /** The hosts, and whether the lobby can reach the directory. */
  status(): Promise<AdminHosts>;
  /** Rooms that have not ended, private ones too, with their totals. `asleep` lists the sleeping ones instead. */
  rooms(filter?: PageFilter & { asleep?: boolean }): Promise<AdminRooms>;
  kick(roomId: string, memberId: number): Promise<void>;
  close(roomId: string): Promise<void>;
  drain(hostId: string): Promise<void>;
}

export function connectAdmin(url: string, token: string): Admin {
  const http = new Http(systemEnvironment, url, {});
  const bearer = token.trim();
  const act = (kind: 'rooms' | 'hosts', id: string, action: string, body?: object) =>
    http.post<void>(`api/admin/${kind}/${encodeURIComponent(id)}/${action}`, { bearer, body });
  const status = () => http.get<AdminHosts>('api/admin/hosts', { bearer }, { hosts: [] });
  return {
    status,
    hosts: async () => (await status()).hosts,
    rooms: (query) => http.get('api/admin/rooms', { bearer, query }, PAGE),
    kick: (roomId, memberId) => act('rooms', roomId, 'kick', { memberId }),
    close: (roomId) => act('rooms', roomId, 'close'),
    drain: (hostId) => act('hosts', hostId, 'drain'),
  };
}
