// A bot plays through the same input as a person, and sees only what a player is sent.
import type { Bot } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import type { Schema } from './rules.js';

const towards = (gap: number) => (Math.abs(gap) < 0.4 ? 0 : Math.sign(gap));

const bot: Bot<Schema> = (context) => (w) => {
  const { x, y } = w.Position;
  const me = [...w.query(w.Runner)].find((runner) => w.owner(runner) === context.player);
  if (!me) return;
  const distance = (gem: Entity) => Math.hypot(x[gem] - x[me], y[gem] - y[me]);
  const [gem] = [...w.query(w.Gem)].sort((a, b) => distance(a) - distance(b));
  if (!gem) return;
  context.setInput({ dx: towards(x[gem] - x[me]), dy: towards(y[gem] - y[me]) });
};
export default bot;
