import { MAX_UNSENT_CHANNEL_BYTES } from './limits.js';
import type { Socket, SocketListener } from './platform.js';

/** The last packet, which acknowledges a goodbye, must leave before the connection closes. */
const LINGER_MS = 50;

/**
 * A WebRTC data channel to the server's gateway. `exchange` sends an SDP offer and resolves with the answer. The offer
 * needs no candidate, since the gateway answers to wherever the connectivity checks come from.
 */
export function openDataChannel(
  load: () => Promise<typeof RTCPeerConnection>,
  exchange: (offer: string) => Promise<string>,
  listener: SocketListener,
): Socket {
  let connection: RTCPeerConnection | undefined;
  let channel: RTCDataChannel | undefined;
  let closed = false;
  const fail = (cause: string): void => void (closed || listener.closed(cause));

  async function negotiate(): Promise<void> {
    const PeerConnection = await load();
    if (closed) return;
    // This can throw: Chromium allows a page 500 connections in all.
    const peer = (connection = new PeerConnection({ iceServers: [] }));
    channel = peer.createDataChannel('roomkeep', { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 });
    channel.binaryType = 'arraybuffer';
    channel.onopen = () => closed || listener.ready();
    channel.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => closed || listener.datagram(new Uint8Array(data));
    channel.onclose = () => fail('the data channel closed');
    peer.onconnectionstatechange = () => peer.connectionState === 'failed' && fail('the data channel failed');

    const offer = await peer.createOffer();
    await peer.setLocalDescription(offer);
    if (closed) return;
    const sdp = await exchange(offer.sdp!);
    if (!closed) await peer.setRemoteDescription({ type: 'answer', sdp });
  }

  negotiate().catch((error: Error) => fail(error.message));
  return {
    send(datagram) {
      if (channel?.readyState !== 'open' || channel.bufferedAmount >= MAX_UNSENT_CHANNEL_BYTES) return;
      try {
        channel.send(datagram.slice());
      } catch {
        // The channel is closing, and its event is still on the way.
      }
    },
    close() {
      closed = true;
      setTimeout(() => connection?.close(), LINGER_MS);
    },
  };
}
