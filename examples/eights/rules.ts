// Crazy eights: a turn-based game with hidden hands. It has commands and no input, and ticks five times a second.
import { array, defineGame, defineSchema, flag, int, NO_PLAYER, playerRef } from 'roomkeep/game';
import { notInResult, ownerOnly, serverOnly } from 'roomkeep/game';
import type { Player, WorldOf } from 'roomkeep/game';

export const about = {
  title: 'Eights',
  description: 'Match the top card by suit or rank, or play an eight. The first to empty their hand wins.',
  controls: 'Click a card to play it, or draw one',
};

export const CARDS = Array.from({ length: 52 }, (_, card) => card);
export const HAND_SIZE = 7;
const TICK_RATE = 5;
const TURN_TICKS = 30 * TICK_RATE;

export const suit = (card: number) => Math.floor(card / 13);
export const rank = (card: number) => (card % 13) + 1;
export const fits = (card: number, top: number) =>
  rank(card) === 8 || rank(card) === rank(top) || suit(card) === suit(top);

const schema = defineSchema({
  players: { min: 2, max: 5 },
  tickRate: TICK_RATE,
  maxEntities: 0,
  components: {},
  match: {
    ...notInResult({ top: int(0, 51), turn: playerRef() }),
    winner: playerRef(),
    ...serverOnly({ turnEndsAt: int(0, 2 ** 31 - 1) }),
  },
  // A hand is one flag for each card of the pack. Rivals are sent only how many it holds.
  player: { cards: int(0, 52), ...ownerOnly({ holds: array(flag(), 52) }) },
  commands: { play: { card: int(0, 51) }, draw: {} },
});
export type Schema = typeof schema;
type World = WorldOf<Schema>;

/** Draws at random from the cards that are neither held nor on top, so there is no pile to shuffle. */
function draw(w: World, player: Player): void {
  const players = [...w.players()];
  const stock = CARDS.filter((card) => card !== w.match.top && !players.some((p) => w.player.holds[p][card]));
  if (stock.length === 0) return;
  w.player.holds[player][stock[w.randomInt(0, stock.length - 1)]] = 1;
  w.player.cards[player]++;
}

function passTurn(w: World): void {
  const players = [...w.players()];
  w.match.turn = players.find((player) => player > w.match.turn) ?? players[0] ?? NO_PLAYER;
  w.match.turnEndsAt = w.tick + TURN_TICKS;
}

function takeTurns(w: World): void {
  for (const command of w.commands) {
    const { player } = command;
    if (player !== w.match.turn) continue;
    if (command.type === 'draw') draw(w, player);
    else if (w.player.holds[player][command.card] && fits(command.card, w.match.top)) {
      w.player.holds[player][command.card] = 0;
      w.match.top = command.card;
      if (--w.player.cards[player] === 0) {
        w.match.winner = player;
        return w.finish();
      }
    } else continue;
    passTurn(w);
  }
  if (w.tick >= w.match.turnEndsAt) passTurn(w);
}

export default defineGame(schema, {
  start(w) {
    w.match.top = w.randomInt(0, 51);
  },
  join(w, player) {
    for (let dealt = 0; dealt < HAND_SIZE; dealt++) draw(w, player);
  },
  leave(w, player) {
    if (player === w.match.turn) passTurn(w);
  },
  systems: [takeTurns],
});
