// `roomkeep/client` in a browser, and wherever else there is no Node.
import type { SyncClass } from '#core/session';
import { Stepper, type Layout } from '#core/sim';
import { CellMap, readMissedEvents, Echo } from '#core/snapshot';
import { portableCipher } from '#core/sodium/portable';
import { LobbyError, type LobbyOptions } from './http.js';
import { createLobby } from './lobby.js';
import type { Lobby } from './lobby.js';
import { systemEnvironment } from './platform.js';

export * from './index.js';

/** A bundler makes a file of each, so a player downloads only one. */
async function loadSync({ lockstep }: Layout): Promise<SyncClass> {
  try {
    if (lockstep) return (await import('#core/lockstep/client')).LockstepClient;
    return (await import('#core/snapshot/client')).SnapshotClient;
  } catch (cause) {
    throw new LobbyError('unreachable', 0, 'A part of the client could not be downloaded. Reload the page.', { cause });
  }
}

// Both use these. Named here, they go in the main file and not in one more, which saves a request and 1.2 kB.
loadSync.shared = [Stepper, CellMap, readMissedEvents, Echo];

export function connect(url: string, options?: LobbyOptions): Lobby {
  return createLobby(
    { ...systemEnvironment, cipher: portableCipher, loadSync, WebSocket: globalThis.WebSocket },
    url,
    options,
  );
}
