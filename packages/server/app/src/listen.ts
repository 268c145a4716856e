import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { FastifyInstance } from 'fastify';
import { isOneAddress, localUrl } from '#core/api';
import type { Gateways } from '#server/gateway';
import { CLOSE_GRACE_MS } from './limits.js';
import { SettingError, type Settings } from './options.js';

export interface Addresses {
  readonly port: number;
  /** From this machine. */
  readonly url: string;
  /** From others. */
  readonly networkUrl: string;
}

export async function listen(app: FastifyInstance, { port: wanted, bind }: Settings): Promise<Addresses> {
  // With no host Node takes every interface, with IPv6 where there is any. Fastify would take loopback alone.
  await app.listen({ port: wanted, host: bind ?? '' }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE' || error.code === 'EACCES') {
      const problem = error.code === 'EACCES' ? 'needs privileges' : 'is in use';
      throw new SettingError((name) => `port ${wanted} ${problem}: choose another with ${name('port')}`);
    }
    if (error.code !== 'EADDRNOTAVAIL' && error.syscall !== 'getaddrinfo') throw error;
    throw new SettingError((name) => `${name('bind')} ${bind} is not an address of this machine`);
  });

  const { port } = app.server.address() as AddressInfo;
  const url = localUrl(bind, port);
  if (isOneAddress(bind)) return { port, url, networkUrl: url };
  const outward = Object.values(networkInterfaces())
    .flat()
    .find((each) => each?.family === 'IPv4' && !each.internal);
  return { port, url, networkUrl: `http://${outward?.address ?? '127.0.0.1'}:${port}` };
}

/** Checked at start-up, or a wrong address would show only when the first room is created. */
export async function checkUdpBind({ udpBind }: Settings): Promise<void> {
  if (udpBind === undefined || udpBind === '::') return;
  const socket = createSocket(isIPv6(udpBind) ? 'udp6' : 'udp4');
  try {
    await Promise.all([once(socket, 'listening'), socket.bind(0, udpBind)]);
  } catch {
    throw new SettingError((name) => `${name('udpBind')} ${udpBind} is not an address of this machine`);
  } finally {
    socket.close();
  }
}

export async function stopListening(app: FastifyInstance): Promise<void> {
  const cutOff = setTimeout(() => {
    app.server.closeAllConnections();
    for (const socket of app.websocketServer.clients) socket.terminate();
  }, CLOSE_GRACE_MS);
  await app.close();
  clearTimeout(cutOff);
}

/** A host that players cannot reach needs no gateway: its lobbies' gateways reach its rooms. */
export const hasGateway = ({ webrtc, role, publicHost }: Settings): boolean =>
  webrtc && (role !== 'host' || publicHost !== undefined);

export function startGateways(gateways: Gateways, settings: Settings, { port, networkUrl }: Addresses): Promise<void> {
  const { webrtcPort: ports = { first: port, last: port }, udpBind = settings.bind, publicHost } = settings;
  const bind = isOneAddress(udpBind) ? udpBind : undefined;
  return gateways.start({ ports, bind, publicHost, networkAddress: bind ? undefined : new URL(networkUrl).hostname });
}
