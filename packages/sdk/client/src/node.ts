// `roomkeep/client` in Node.
import { WebSocket } from 'ws';
import { cipher } from '#core/sodium';
import type { LobbyOptions } from './http.js';
import { createLobby } from './lobby.js';
import type { Lobby } from './lobby.js';
import type { Platform } from './platform.js';
import { openUdp } from './udp.js';

export * from './index.js';

// `ws` has every part of the browser's interface that the SDK uses.
const platform: Platform = { cipher, openUdp, WebSocket: WebSocket as unknown as Platform['WebSocket'] };

export function connect(url: string, options?: LobbyOptions): Lobby {
  return createLobby(platform, url, options);
}
