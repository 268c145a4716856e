// A view needs no canvas: this one is plain HTML.
import type { GameView } from 'roomkeep/client';
import { CARDS, fits, rank, suit } from './rules.js';
import type { Schema } from './rules.js';

const face = (card: number) => 'A 2 3 4 5 6 7 8 9 10 J Q K'.split(' ')[rank(card) - 1] + '♠♥♣♦'[suit(card)];
const CARD_STYLE = 'width:3em;height:4.2em;margin:.2em;border:0;border-radius:.4em;background:white;font:inherit';

const view: GameView<Schema> = (context) => {
  const table = context.container.appendChild(document.createElement('div'));
  table.style.cssText = 'height:100%;align-content:center;text-align:center;background:#14532d;font-size:1.3rem';
  const [rivals, pile, prompt, hand] = Array.from({ length: 4 }, () => table.appendChild(document.createElement('p')));
  const button = (row: HTMLElement, onclick: (() => void) | null) => {
    const made = row.appendChild(Object.assign(document.createElement('button'), { onclick }));
    made.style.cssText = CARD_STYLE;
    return made;
  };
  const show = (on: HTMLElement, card: number) => {
    on.textContent = face(card);
    on.style.color = suit(card) % 2 ? 'crimson' : 'black';
  };
  const nameOf = (player: number) => context.roster().find((entry) => entry.player === player)?.name ?? '…';
  const top = button(pile, null);
  const stock = button(pile, () => context.command('draw', {}));
  stock.textContent = 'Draw';
  stock.style.background = 'steelblue';
  const buttons = CARDS.map((card) => button(hand, () => context.command('play', { card })));
  buttons.forEach(show);

  return {
    draw(w) {
      const myTurn = w.match.turn === context.player;
      rivals.textContent = [...w.players()].map((p) => `${nameOf(p)}: ${w.player.cards[p]}`).join(' · ');
      prompt.textContent = myTurn ? 'Your turn' : `Waiting for ${nameOf(w.match.turn)}`;
      show(top, w.match.top);
      stock.disabled = !myTurn;
      for (const card of CARDS) {
        buttons[card].style.display = w.player.holds[context.player][card] ? '' : 'none';
        buttons[card].disabled = !myTurn || !fits(card, w.match.top);
      }
    },
    destroy: () => table.remove(),
  };
};
export default view;
