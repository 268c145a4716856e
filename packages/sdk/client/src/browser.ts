// `roomkeep/client` in a browser, and wherever else there is no Node.
import { portableCipher } from '#core/sodium/portable';
import type { LobbyOptions } from './http.js';
import { createLobby } from './lobby.js';
import type { Lobby } from './lobby.js';
import { systemEnvironment } from './platform.js';

export * from './index.js';

export function connect(url: string, options?: LobbyOptions): Lobby {
  return createLobby({ ...systemEnvironment, cipher: portableCipher, WebSocket: globalThis.WebSocket }, url, options);
}
