import type { Bot } from 'roomkeep/client';
import { AIR, cellAt, GOLD, SIZE } from './rules.js';
import type { Schema } from './rules.js';

/** Walks towards the nearest gold, and blasts whatever is in the way. */
const bot: Bot<Schema> = (context) => {
  let target = 0;
  let blast = false;
  return (w) => {
    const me = [...w.query(w.Miner)].find((miner) => w.owner(miner) === context.player);
    if (!me) return;
    const [x, y, { tiles }] = [w.Position.x[me], w.Position.y[me], w.match];
    const gap = (cell: number) => [(cell % SIZE) - Math.round(x), Math.floor(cell / SIZE) - Math.round(y)];
    const distance = (cell: number) => (tiles[cell] === GOLD ? Math.hypot(...gap(cell)) : Infinity);
    if (tiles[target] !== GOLD) {
      for (let cell = 0; cell < tiles.length; cell++) if (distance(cell) < distance(target)) target = cell;
    }
    const [dx, dy] = gap(target).map(Math.sign);
    blast = !blast && tiles[cellAt(x + dx, y + dy)] !== AIR;
    context.setInput({ dx, dy, blast });
  };
};
export default bot;
