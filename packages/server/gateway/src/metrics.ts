import { Counter, Gauge, type Registry } from 'prom-client';
import { PEER_CLOSE_REASONS, type PacketCounts } from './protocol.js';

export const OFFER_REFUSALS = ['down', 'full', 'address'] as const;

export interface GatewayLevels {
  readonly gateways: number;
  readonly openPeers: number;
  readonly openingPeers: number;
  readonly utilization: number;
}

export interface GatewayMetrics extends Readonly<Record<'opened' | 'closed' | 'refused' | 'restarts', Counter>> {
  countPackets(counts: PacketCounts): void;
}

export function gatewayMetrics(registry: Registry, levels: () => GatewayLevels): GatewayMetrics {
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name: `roomkeep_gateway_${name}`, help, labelNames, registers: [registry] });
  const gauge = (name: string, help: string, collect: (self: Gauge) => void, ...labelNames: string[]) => {
    const self: Gauge = new Gauge({ name, help, labelNames, registers: [registry], collect: () => collect(self) });
  };

  gauge('roomkeep_gateways', 'WebRTC gateways that are listening', (self) => self.set(levels().gateways));
  gauge('roomkeep_gateway_utilization', "How busy the busiest gateway's thread is, from 0 to 1", (self) =>
    self.set(levels().utilization),
  );
  gauge(
    'roomkeep_gateway_peers',
    'Data channels that are open, or still opening',
    (self) => {
      const { openPeers, openingPeers } = levels();
      self.set({ state: 'open' }, openPeers);
      self.set({ state: 'opening' }, openingPeers);
    },
    'state',
  );

  const packets = counter('packets_total', 'Datagrams that gateways passed on or dropped', 'outcome');
  const opened = counter('peers_opened_total', 'Data channels that opened');
  const closed = counter('peers_closed_total', 'Peers that ended. Many never_opened mean blocked UDP', 'reason');
  const refused = counter('offers_refused_total', 'Offers that left a client on WebSocket', 'reason');
  const restarts = counter('restarts_total', 'Gateways that crashed or hung');
  for (const reason of PEER_CLOSE_REASONS) closed.inc({ reason }, 0);
  for (const reason of OFFER_REFUSALS) refused.inc({ reason }, 0);

  function countPackets({ toRoom, toClient, dropped }: PacketCounts): void {
    packets.inc({ outcome: 'to_room' }, toRoom);
    packets.inc({ outcome: 'to_client' }, toClient);
    packets.inc({ outcome: 'dropped' }, dropped);
  }

  return { opened, closed, refused, restarts, countPackets };
}
