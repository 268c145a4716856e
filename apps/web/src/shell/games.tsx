import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import type { GameInfo } from 'roomkeep/client';
import { Emblem } from '../ui/Emblem.js';
import { Loading, Message } from './Page.js';
import { isTouchScreen } from './pointer.js';
import { explain } from './refusals.js';
import { lobby } from './server.js';

const RETRY_MS = 3000;
const TINTS = 6;

const Served = createContext<readonly GameInfo[]>([]);

/** Shows its children once the server has said which games it has. */
export function Games({ children }: { children: ComponentChildren }): VNode {
  const [games, setGames] = useState<GameInfo[]>();
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    const timer = setTimeout(() => void lobby.games().then(setGames, setError), error ? RETRY_MS : 0);
    return () => clearTimeout(timer);
  }, [error]);

  if (games) return <Served.Provider value={games}>{children}</Served.Provider>;
  return error ? <Message title="No answer yet">{explain(error)} This page keeps trying.</Message> : <Loading />;
}

export const useGames = (): readonly GameInfo[] => useContext(Served);

/** Undefined for a game that is no longer served. */
export const useGame = (id: string): GameInfo | undefined => useGames().find((game) => game.id === id);

/** How to present a game, even one that is no longer served. */
export function useAbout(id: string): { title: string; controls: string; tint: number } {
  const games = useGames();
  const index = games.findIndex((game) => game.id === id);
  const { title = id, controls = '', touchControls = '' } = games[index] ?? {};
  return { title, controls: (isTouchScreen() && touchControls) || controls, tint: index % TINTS };
}

export function GameMark({ id }: { id: string }): VNode {
  return (
    <span class="game-mark" data-tint={useAbout(id).tint}>
      <Emblem id={id} />
    </span>
  );
}
