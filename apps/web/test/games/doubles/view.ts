import type { GameView } from 'roomkeep/client';
import type game from './rules.js';

/** Writes the scores as JSON, for tests to read. */
const view: GameView<typeof game.schema> = ({ container, player, setInput }) => {
  const output = container.appendChild(document.createElement('pre'));
  output.hidden = true;
  const mounted = new AbortController();
  let tap = false;
  addEventListener('keydown', ({ code }) => (tap ||= code === 'Space'), mounted);
  return {
    poll() {
      setInput({ tap });
      tap = false;
    },
    draw(scene) {
      output.textContent = JSON.stringify({ player, scores: scene.players().map((each) => scene.player.score[each]) });
    },
    destroy: () => mounted.abort(),
  };
};
export default view;
