// A world whose players bring coins, earn more, and are given some by the back end.
import { defineGame, defineSchema, int, playerRef } from 'roomkeep/game';

export const about = { title: 'Vault' };

const coins = int(0, 9999);
const schema = defineSchema({
  players: { min: 1, max: 4 },
  teams: { count: 2 },
  maxEntities: 8,
  tickRate: 20,
  persistent: true,
  match: { pot: coins },
  player: { coins },
  arrival: { coins },
  commands: { earn: { times: int(1, 50) }, win: {}, crash: {} },
  serverCommands: { gift: { to: playerRef(), coins } },
  reports: { purse: { coins }, left: { who: playerRef(), coins } },
  components: {},
});

export default defineGame(schema, {
  join: (w, player, arrival) => void (w.player.coins[player] = arrival.coins),
  leave: (w, player) => w.report.left({ who: player, coins: w.player.coins[player] }, { about: player }),
  systems: [
    (w) => {
      for (const { to, coins } of w.serverCommands) {
        if (to) w.player.coins[to] += coins;
        else w.match.pot += coins;
      }
      for (const command of w.commands) {
        const { player } = command;
        if (command.type === 'crash') throw new Error('a fault in the rules');
        for (let count = command.type === 'earn' ? command.times : 1; count > 0; count--) {
          w.report.purse({ coins: ++w.player.coins[player] }, { about: player });
        }
        if (command.type === 'win') w.finish();
      }
    },
  ],
});
