import type { SyncClass } from '#core/session';
import type { Layout } from '#core/sim';
import type { Cipher } from '#core/wire';
import { MAX_UNSENT_RELAY_BYTES } from './limits.js';

export interface Socket {
  /** The bytes are valid only during the call. A socket that is not ready drops them, as a network might. */
  send(datagram: Uint8Array): void;
  close(): void;
}

export interface SocketListener {
  /** What is sent from now on will leave. */
  ready(): void;
  datagram(datagram: Uint8Array): void;
  /** Not called after the socket's own `close`. */
  closed(cause: string): void;
}

/** Time, randomness and HTTP. The SDK takes them from here alone, so that it can run in a simulation. */
export interface Environment {
  nowMs(): number;
  /** Runs the job once. Returns the function that cancels it. */
  after(delayMs: number, job: () => void): () => void;
  /** From 0 to 1. For jitter, not for secrets. */
  random(): number;
  fetch(url: string, init: RequestInit): Promise<Response>;
  readonly spentTickets: Set<string>;
}

export const systemEnvironment: Environment = {
  nowMs: () => performance.now(),
  after(delayMs, job) {
    const timer = setTimeout(job, Math.max(0, Math.ceil(delayMs)));
    return () => clearTimeout(timer);
  },
  random: () => Math.random(),
  fetch: (url, init) => fetch(url, init),
  spentTickets: new Set(),
};

/** What differs between Node, a browser and a simulation. */
export interface Platform extends Environment {
  readonly cipher: Cipher;
  loadSync(layout: Layout): SyncClass | Promise<SyncClass>;
  readonly openUdp?: (host: string, port: number, listener: SocketListener) => Socket;
  readonly WebSocket: new (url: string, protocol: string) => WebSocket;
  /** For a platform that has no `RTCPeerConnection` of its own. It is used only if `transport` asks for WebRTC. */
  readonly loadPeerConnection?: () => Promise<typeof RTCPeerConnection>;
}

/** The seat's token goes as the subprotocol: unlike a URL, that is not logged by proxies. */
export function openRelay(platform: Platform, url: string, token: string, listener: SocketListener): Socket {
  const socket = new platform.WebSocket(url, token);
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => listener.ready();
  socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => listener.datagram(new Uint8Array(data));
  // A close always follows.
  socket.onerror = () => undefined;
  socket.onclose = () => listener.closed(`the WebSocket to ${url} closed`);
  return {
    send(datagram) {
      if (socket.readyState === socket.OPEN && socket.bufferedAmount < MAX_UNSENT_RELAY_BYTES)
        socket.send(datagram.slice());
    },
    close() {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    },
  };
}
