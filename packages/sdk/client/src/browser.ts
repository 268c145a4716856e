// `roomkeep/client` in a browser.

import { cipher } from './cipher.js';
import type { LobbyOptions } from './http.js';
import { createLobby } from './lobby.js';
import type { Lobby } from './lobby.js';

export * from './index.js';

export function connect(url: string, options?: LobbyOptions): Lobby {
  return createLobby({ cipher, WebSocket }, url, options);
}
