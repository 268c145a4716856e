import type { Bot } from 'roomkeep/client';
import { KINDS, type Schema } from './rules.js';

/** Walks to the nearest item that it may take, and now and then drops one. */
const bot: Bot<Schema> = (context) => (w) => {
  const { x, y } = w.Position;
  const me = [...w.query(w.Walker)].find((walker) => w.owner(walker) === context.player);
  if (!me) return;
  const items = [...w.query(w.Item)].filter((item) => w.Item.droppedBy[item] !== context.player);
  const gaps = items.map((item) => [x[item] - x[me], y[item] - y[me]]);
  const [nearest = [0, 0]] = gaps.sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
  const [dx, dy] = nearest.map((gap) => (Math.abs(gap) < 0.3 ? 0 : Math.sign(gap)));
  context.setInput({ dx, dy });
  if (context.random() < 0.03) context.command('drop', { kind: Math.floor(context.random() * KINDS.length) });
};
export default bot;
