// `roomkeep/client` in Node.
import { syncClassOf } from '#core/session';
import { cipher, requireUnbundled } from '#core/sodium';
import type { LobbyOptions } from './http.js';
import { createLobby } from './lobby.js';
import type { Lobby } from './lobby.js';
import { systemEnvironment, type Platform } from './platform.js';
import { openUdp } from './udp.js';

export * from './index.js';

/** `ws` throws at import if it is bundled into an ES module, so it is loaded on use. Node 22 has its own WebSocket. */
function findWebSocket(): Platform['WebSocket'] {
  try {
    return requireUnbundled('ws') as Platform['WebSocket'];
  } catch (cause) {
    if (globalThis.WebSocket) return globalThis.WebSocket;
    throw new Error('A WebSocket needs Node 22 or later, or the package "ws" installed beside this bundle.', { cause });
  }
}

const platform: Platform = {
  ...systemEnvironment,
  cipher,
  loadSync: syncClassOf,
  openUdp,
  loadPeerConnection: async () =>
    (requireUnbundled('node-datachannel/polyfill') as typeof globalThis).RTCPeerConnection,
  get WebSocket() {
    return findWebSocket();
  },
};

export function connect(url: string, options?: LobbyOptions): Lobby {
  return createLobby(platform, url, options);
}
