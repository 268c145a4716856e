import type { GameView } from 'roomkeep/client';
import type game from './rules.js';

/** Writes what it would draw as JSON, for tests to read. */
const view: GameView<typeof game.schema> = ({ container, player, setInput, command }) => {
  const output = container.appendChild(document.createElement('pre'));
  output.hidden = true;
  const held = new Set<string>();
  const mounted = new AbortController();
  let tap = false;
  let events = 0;

  function press({ code }: KeyboardEvent) {
    held.add(code);
    tap ||= code === 'Space';
    if (code === 'KeyC') command('crash');
  }
  addEventListener('keydown', press, mounted);
  addEventListener('keyup', ({ code }) => held.delete(code), mounted);
  addEventListener('blur', () => held.clear(), mounted);

  return {
    poll() {
      setInput({ dx: held.has('ArrowRight'), tap });
      tap = false;
    },
    event: () => events++,
    draw(scene) {
      const xs = [...scene.query(scene.Position)].map((walker) => scene.Position.x[walker]);
      const scores = scene.players().map((each) => scene.player.score[each]);
      output.textContent = JSON.stringify({ player, tick: scene.tick, xs, scores, events });
    },
    destroy: () => mounted.abort(),
  };
};
export default view;
