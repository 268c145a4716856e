import type { Bot } from 'roomkeep/client';
import { CARDS, fits } from './rules.js';
import type { Schema } from './rules.js';

/** Long enough for the last move to have shown, so that it is not sent twice. */
const THINKING_TICKS = 4;

const bot: Bot<Schema> = (context) => {
  let movedAt = 0;
  return (w) => {
    if (w.match.turn !== context.player || w.tick < movedAt + THINKING_TICKS) return;
    movedAt = w.tick;
    const card = CARDS.find((card) => w.player.holds[context.player][card] && fits(card, w.match.top));
    if (card === undefined) context.command('draw', {});
    else context.command('play', { card });
  };
};
export default bot;
