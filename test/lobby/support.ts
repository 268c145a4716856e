import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { ADMIN_TOKEN, fromRoot, startTestServer } from '../support/server.js';

export const gameFolders = (...ids: string[]) => ids.map((id) => fromRoot(`test/lobby/games/${id}`));

/** Rooms share threads, since these tests open many and play little; and no seat times out under them. */
export const OPTIONS = {
  games: gameFolders('quad'),
  matchesPerThread: 32,
  seatTimeout: 300,
  emptyTimeout: 300,
  webrtc: false,
};

export const admin = { token: ADMIN_TOKEN };

/** Stopped when the test ends. */
export async function serverForTest(options = {}) {
  const server = await startTestServer({ ...OPTIONS, ...options });
  onTestFinished(server.stop);
  return server;
}

export async function create(server, settings = {}, call = {}) {
  const { status, body } = await server.post('/api/rooms', { game: 'quad', ...settings }, call);
  expect({ status, error: body.error }).toEqual({ status: 201 });
  return { ...body, path: `/api/rooms/${body.room.id}` };
}

export async function join(server, { path }, request = {}, call = {}) {
  const { status, body } = await server.post(`${path}/join`, { name: 'Ada', ...request }, call);
  expect({ status, error: body.error }).toEqual({ status: 200 });
  return body;
}

export const close = (server, { room }) => server.post(`/api/admin/rooms/${room.id}/close`, undefined, admin);

export const relay = (server, path: string, token?: string) =>
  new WebSocket(`${server.url.replace('http', 'ws')}${path}`, token);

export function sendRaw(server, bytes: string) {
  const socket = connect(server.port, '127.0.0.1');
  socket.write(bytes);
  return text(socket);
}

export const times = <T>(count: number, make: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** A stand-in for a studio's own service, on loopback, until the test ends. */
export async function httpServer(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
