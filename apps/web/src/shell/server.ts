import { connect, type GameView } from 'roomkeep/client';
import type { Game } from 'roomkeep/game';

export const lobby = connect(document.baseURI);

export interface GameModule {
  readonly game: Game;
  readonly view?: GameView;
}

export async function loadGame(of: { game: string; build: string }): Promise<GameModule> {
  try {
    return await import(lobby.moduleUrl(of));
  } catch (cause) {
    reportError(cause);
    throw new Error('The game could not be loaded. Reload the page to try again.', { cause });
  }
}
