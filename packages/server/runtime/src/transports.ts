import type { Transport } from '#core/api';
import type { PeerChange } from './protocol.js';

/**
 * Which transport each of a match's connections is on. A room sees a gateway as one more UDP address. But only a data
 * channel takes a connection from the relay to such an address: a native client starts on UDP, and never returns to it.
 */
export class TransportTable {
  /** Times that a connection went back to WebSocket. */
  fallbacks = 0;
  private readonly connections = new Map<number, { tokenHash: string; transport: Transport }>();

  note({ connectionId, tokenHash, way }: PeerChange): void {
    if (!way) return void this.connections.delete(connectionId);
    const before = this.connections.get(connectionId)?.transport;
    if (way === 'relay' && before && before !== 'ws') this.fallbacks++;
    const transport = way === 'relay' ? 'ws' : before && before !== 'udp' ? 'webrtc' : 'udp';
    this.connections.set(connectionId, { tokenHash, transport });
  }

  /** By token hash. Of two connections with one token, the newer counts. */
  byToken(): Map<string, Transport> {
    return new Map(Array.from(this.connections.values(), ({ tokenHash, transport }) => [tokenHash, transport]));
  }
}
