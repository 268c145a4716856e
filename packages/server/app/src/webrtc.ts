import { isOneAddress } from '#core/api';
import type { Gateways } from '#server/gateway';
import type { Addresses } from './listen.js';
import type { Settings } from './options.js';

/** A host that players cannot reach needs no gateway: its lobbies' gateways reach its rooms. */
export const hasGateway = ({ webrtc, role, publicHost }: Settings): boolean =>
  webrtc && (role !== 'host' || publicHost !== undefined);

export function startGateways(gateways: Gateways, settings: Settings, { port, networkUrl }: Addresses): Promise<void> {
  const { webrtcPort: ports = { first: port, last: port }, udpBind = settings.bind, publicHost } = settings;
  const bind = isOneAddress(udpBind) ? udpBind : undefined;
  return gateways.start({ ports, bind, publicHost, networkAddress: bind ? undefined : new URL(networkUrl).hostname });
}
