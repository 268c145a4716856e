// A host in another process, as its callers see it. The host's routes.ts is the other end.
import { once } from 'node:events';
import { Agent, request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { ApiError, type ErrorBody } from '#core/api';
import type { RoomCommand } from '#core/seats';
import type { HostLease } from './directory/records.js';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import { CALL_DEADLINES_MS, COMMAND_DEADLINES_MS, MAX_RELAY_BACKLOG_BYTES, RELAY_DEADLINE_MS } from './limits.js';
import { HostUnreachableError, NotOwnerError, type HostService } from './service.js';

type Method = Exclude<keyof HostService, 'attachRelay'>;
export const METHODS = Object.keys(CALL_DEADLINES_MS) as Method[];
export const SECRET_HEADER = 'roomkeep-host-secret';
export const TOKEN_HEADER = 'roomkeep-token-hash';
/** "Misdirected Request". */
export const NOT_OWNER_STATUS = 421;
/** "Unprocessable Content": the body is an `ApiError`. Any other failure may come from whatever has the port now. */
export const REFUSED_STATUS = 422;

/** An idle connection is dropped here long before the server would drop it, perhaps under a request. */
const agent = new Agent({ keepAlive: true, timeout: 4000 });

type Address = Pick<HostLease, 'id' | 'url' | 'secret'>;

/** How long the caller waits for an answer. */
export function callDeadlineMs(method: Method, request: { command?: RoomCommand }): number {
  return (request.command && COMMAND_DEADLINES_MS[request.command.type]) ?? CALL_DEADLINES_MS[method];
}

export function remoteHost(host: Address): HostService {
  const calls = METHODS.map((method) => [method, (body: object) => explained(host, call(host, method, body))]);
  return {
    ...(Object.fromEntries(calls) as Pick<HostService, Method>),
    attachRelay: ({ roomId, tokenHash }, socket) => explained(host, relay(host, roomId, tokenHash, socket)),
  };
}

async function call({ url, secret }: Address, method: Method, body: object): Promise<unknown> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = { [SECRET_HEADER]: secret, 'content-type': 'application/json' };
    const signal = AbortSignal.timeout(callDeadlineMs(method, body));
    request(`${url}/internal/${method}`, { method: 'POST', agent, headers, signal }, resolve)
      .on('error', reject)
      .end(JSON.stringify(body));
  });
  if (response.statusCode !== 200) return refuse(response);
  return ((await json(response)) as { value?: unknown }).value;
}

async function relay({ url, secret }: Address, roomId: string, tokenHash: string, client: WebSocket): Promise<void> {
  const host = new WebSocket(`${url}/internal/relay/${encodeURIComponent(roomId)}`, {
    headers: { [SECRET_HEADER]: secret, [TOKEN_HEADER]: tokenHash },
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
    const { message, code } = error as NodeJS.ErrnoException;
    throw new HostUnreachableError(`Host ${id} did not answer: ${message}`, code === 'ECONNREFUSED');
  }
}
