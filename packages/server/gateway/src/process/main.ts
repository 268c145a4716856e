// A gateway's process. The library is native code that faces the internet, and it aborts a process that ends a thread
// which used it. In a process of its own, a crash only sends clients back to WebSocket for a moment.
import { lookup } from 'node:dns/promises';
import { performance } from 'node:perf_hooks';
import type * as Library from 'node-datachannel';
import { MAX_DATAGRAM_BYTES } from '#core/wire';
import * as limits from '../limits.js';
import type { FromGateway, GatewayConfig, PacketCounts, ToGateway } from '../protocol.js';
import { GatewayPeer } from './peer.js';

const send = (message: FromGateway): void => void (process.connected && process.send!(message));

/** Binds the port that all peers share, and keeps it bound while there is none. */
function listen(library: typeof Library, { first, last }: GatewayConfig['ports'], address: string | undefined) {
  for (let port = first; port <= last; port++) {
    try {
      return new library.IceUdpMuxListener(port, address);
    } catch {
      // Taken, perhaps by another gateway that has the same range.
    }
  }
  return undefined;
}

function serve(library: typeof Library, listener: Library.IceUdpMuxListener): void {
  const peers = new Map<number, GatewayPeer>();
  const packets: PacketCounts = { toRoom: 0, toClient: 0, dropped: 0 };

  function accept({ peerId, sdp, room }: ToGateway & { type: 'offer' }): void {
    const connection = new library.PeerConnection('', {
      iceServers: [],
      enableIceUdpMux: true,
      bindAddress: listener.address(),
      portRangeBegin: listener.port(),
      portRangeEnd: listener.port(),
      disableAutoNegotiation: true,
      mtu: limits.PATH_MTU_BYTES,
      maxMessageSize: MAX_DATAGRAM_BYTES,
    });
    const peer = new GatewayPeer(connection, room, packets, {
      opened: () => send({ type: 'opened', peerId }),
      closed(reason) {
        peers.delete(peerId);
        send({ type: 'closed', peerId, reason });
      },
    });
    peers.set(peerId, peer);
    try {
      send({ type: 'answer', peerId, sdp: peer.answer(sdp) });
    } catch {
      peer.close('junk');
    }
  }

  process.on('message', (message: ToGateway) => {
    if (message.type === 'offer') accept(message);
    else peers.get(message.peerId)?.close(message.reason);
  });

  let lastUse = performance.eventLoopUtilization();
  setInterval(() => {
    for (const peer of peers.values()) peer.check(performance.now());
    const use = performance.eventLoopUtilization();
    send({ type: 'report', packets, utilization: performance.eventLoopUtilization(use, lastUse).utilization });
    lastUse = use;
    packets.toRoom = packets.toClient = packets.dropped = 0;
  }, limits.REPORT_INTERVAL_MS);
  send({ type: 'listening', port: listener.port() });
}

async function start({ ports, bind }: GatewayConfig): Promise<void> {
  const library = await import('node-datachannel').catch((error: Error) => {
    send({ type: 'failed', problem: `node-datachannel cannot be loaded: ${error.message}`, permanent: true });
  });
  if (!library) return;
  library.setSctpSettings({
    sendBufferSize: limits.SCTP_SEND_BUFFER_BYTES,
    recvBufferSize: limits.SCTP_RECEIVE_BUFFER_BYTES,
  });
  // Otherwise the library stops its threads whenever the last peer has gone, and starts them for the next.
  library.preload();
  const listener = listen(library, ports, bind && (await lookup(bind)).address);
  if (listener) return serve(library, listener);
  const { first, last } = ports;
  const taken = first === last ? `UDP port ${first} is` : `UDP ports ${first}-${last} are`;
  send({ type: 'failed', problem: `${taken} in use or not allowed`, permanent: false });
}

// A terminal or systemd signals the whole group, but play goes on through here while the server drains.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
// An orderly exit would wait for the library's threads.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
await start(JSON.parse(process.argv[2]));
