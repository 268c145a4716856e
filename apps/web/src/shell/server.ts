import { connect, type GameView } from 'roomkeep/client';
import type { Game } from 'roomkeep/game';
import { prepareGame } from '#core/sim';
import { stored } from './storage.js';

/** A reload that did not help is not tried again within this. */
const MIN_RELOAD_GAP_MS = 5000;

export const lobby = connect(document.baseURI);

export interface GameModule {
  readonly game: Game;
  readonly view?: GameView;
}

export async function loadGame(of: { game: string; build: string }): Promise<GameModule> {
  try {
    const module: GameModule = await import(lobby.moduleUrl(of));
    await prepareGame(module.game);
    return module;
  } catch (cause) {
    reportError(cause);
    throw new Error('The game could not be loaded. Reload the page to try again.', { cause });
  }
}

const lastReloadMs = stored('sessionStorage', 'roomkeep.reloaded', 0);

/** Reloads a page that is too old for its room, whose schema or protocol has changed. Says whether it does. */
export function reloadForUpdate(): boolean {
  if (Date.now() - lastReloadMs.value < MIN_RELOAD_GAP_MS) return false;
  lastReloadMs.value = Date.now();
  location.reload();
  return true;
}
