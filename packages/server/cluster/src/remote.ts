// A host in another process, as its callers see it. routes.ts is the other end.
import { once } from 'node:events';
import { Agent, request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { ApiError, type ErrorBody } from '#core/api';
import type { HostLease } from './directory/records.js';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import { CALL_DEADLINES_MS, MAX_RELAY_BACKLOG_BYTES, RELAY_DEADLINE_MS } from './limits.js';
import { HostUnreachableError, NotOwnerError, type PeerService } from './service.js';

export type Method = Exclude<keyof PeerService, 'attachRelay'>;
export const METHODS = Object.keys(CALL_DEADLINES_MS) as Method[];
export const SECRET_HEADER = 'roomkeep-host-secret';
export const TOKEN_HEADER = 'roomkeep-seat-token';
/** "Misdirected Request". */
export const NOT_OWNER_STATUS = 421;
/** "Unprocessable Content": the body is an `ApiError`. Any other failure may come from whatever has the port now. */
export const REFUSED_STATUS = 422;

/** An idle connection is dropped here long before the server would drop it, perhaps under a request. */
const agent = new Agent({ keepAlive: true, timeout: 4000 });

type Address = Pick<HostLease, 'id' | 'url' | 'secret'>;

export function remoteHost(host: Address): PeerService {
  const calls = METHODS.map((method) => [method, (body: unknown) => explained(host, call(host, method, body))]);
  return {
    ...(Object.fromEntries(calls) as Pick<PeerService, Method>),
    attachRelay: ({ roomId, token }, socket) => explained(host, relay(host, roomId, token, socket)),
  };
}

async function call({ url, secret }: Address, method: Method, body: unknown): Promise<unknown> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = { [SECRET_HEADER]: secret, 'content-type': 'application/json' };
    const signal = AbortSignal.timeout(CALL_DEADLINES_MS[method]);
    request(`${url}/internal/${method}`, { method: 'POST', agent, headers, signal }, resolve)
      .on('error', reject)
      .end(JSON.stringify(body));
  });
  if (response.statusCode !== 200) return refuse(response);
  return ((await json(response)) as { value?: unknown }).value;
}

async function relay({ url, secret }: Address, roomId: string, token: string, client: WebSocket): Promise<void> {
  const host = new WebSocket(`${url}/internal/relay/${encodeURIComponent(roomId)}`, {
    headers: { [SECRET_HEADER]: secret, [TOKEN_HEADER]: token },
    perMessageDeflate: false,
    maxPayload: MAX_DATAGRAM_BYTES,
  });
  // Every error is followed by a close.
  host.on('error', () => {});
  const refused = new Promise<IncomingMessage>((resolve) =>
    host.on('unexpected-response', (_, answer) => resolve(answer)),
  );
  try {
    await Promise.race([once(host, 'open', { signal: AbortSignal.timeout(RELAY_DEADLINE_MS) }), refused.then(refuse)]);
  } catch (error) {
    host.terminate();
    throw error;
  }
  if (client.readyState !== client.OPEN) return host.close();
  forward(client, host);
  forward(host, client);
}

function forward(from: WebSocket, to: WebSocket): void {
  from.on('message', (data, binary) => {
    if (to.bufferedAmount <= MAX_RELAY_BACKLOG_BYTES) to.send(data, { binary });
  });
  from.on('close', () => to.close());
}

async function refuse(response: IncomingMessage): Promise<never> {
  if (response.statusCode === REFUSED_STATUS) {
    const { error } = (await json(response)) as ErrorBody;
    throw new ApiError(error.code, error.message);
  }
  response.resume();
  throw response.statusCode === NOT_OWNER_STATUS ? new NotOwnerError() : new Error(`status ${response.statusCode}`);
}

async function explained<T>({ id }: Address, answer: Promise<T>): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ApiError || error instanceof NotOwnerError) throw error;
    throw new HostUnreachableError(`Host ${id} did not answer: ${(error as Error).message}`);
  }
}
