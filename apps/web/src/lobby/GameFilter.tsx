import type { VNode } from 'preact';
import { useGames } from '../shell/games.js';

export function GameFilter({ game, onChange }: { game?: string; onChange(game?: string): void }): VNode | null {
  const games = useGames();
  if (games.length < 2) return null;
  return (
    <div class="chips" role="group" aria-label="Game">
      {[{ id: undefined, title: 'All games' }, ...games].map(({ id, title }) => (
        <button key={id} aria-pressed={game === id} onClick={() => onChange(id)}>
          {title}
        </button>
      ))}
    </div>
  );
}
