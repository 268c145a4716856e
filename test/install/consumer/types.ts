// Only type-checked. Each expected error shows that an entry point's types have not fallen back to `any`.
import type { GameView } from 'roomkeep/client';
import type { WorldOf } from 'roomkeep/game';
import { startServer } from 'roomkeep/server';
import { TestRoom } from 'roomkeep/testing';
import { createStage } from 'roomkeep/view';
import game, { type Schema } from './sprint/rules.js';

// @ts-expect-error: there is no such field
export const lives = (w: WorldOf<Schema>) => w.player.lives;
// @ts-expect-error: there is no such input
new TestRoom(game).join().setInput({ jump: 1 });
// @ts-expect-error: a port is a number
await startServer({ port: '80' });

export const view: GameView<Schema> = async (context) => {
  const stage = await createStage(context, { width: 16, height: 9 });
  // @ts-expect-error: a layer is a pixi container
  stage.layer().paint();
  // @ts-expect-error: there is no such input
  context.setInput({ jump: 1 });
  return { draw: (_, seconds) => stage.render(seconds), destroy: () => stage.destroy() };
};
