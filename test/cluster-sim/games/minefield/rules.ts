// Has a secret of every kind: drawn, chosen, a team's, the server's, out of sight, and in an error's message.
import { defineGame, defineSchema, int, ownerOnly, serverOnly, teamOnly, text } from 'roomkeep/game';

const number = int(0, 1_000_000);

const schema = defineSchema({
  players: { min: 1, max: 4 },
  teams: { count: 2 },
  tickRate: 10,
  maxEntities: 32,
  match: serverOnly({ deck: number }),
  player: { moves: number, ...ownerOnly({ card: number, note: text(20) }), ...teamOnly({ plan: number }) },
  commands: { lay: { mines: int(0, 9), note: text(20) }, finish: {}, crash: {} },
  components: { Mine: { place: number } },
});

function obey(w) {
  w.match.deck = w.randomInt(0, 1_000_000);
  for (const { type, player, mines, note } of w.commands) {
    if (type === 'finish') w.finish();
    if (type === 'crash') throw new Error(`The deck is ${w.match.deck}`);
    if (type !== 'lay') continue;
    w.player.moves[player]++;
    w.player.card[player] = w.match.deck;
    w.player.plan[player] = mines;
    w.player.note[player] = note;
    for (let count = 0; count < mines; count++) w.spawn({ Mine: { place: w.randomInt(0, 99) } }, player);
  }
}

export default defineGame(schema, {
  systems: [obey],
  interest(w, player, see) {
    for (const mine of w.query(w.Mine)) if (w.owner(mine) === player) see(mine);
  },
});
