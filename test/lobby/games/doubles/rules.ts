// Two teams, bots that take over, and queues. Whoever says `win` wins for their team.
import { defineGame, defineSchema, int, teamRef } from 'roomkeep/game';

export const about = { title: 'Doubles' };

const schema = defineSchema({
  players: { min: 2, max: 4 },
  teams: { count: 2 },
  bots: { fillTo: 4, takeOver: true },
  queues: {
    duel: { players: 2, rated: true },
    pairs: { players: 4, rated: true },
    quick: { players: 2, rated: true, botsAfterMs: 500 },
  },
  maxEntities: 0,
  tickRate: 20,
  match: { winningTeam: teamRef() },
  player: { score: int(0, 99_999) },
  commands: { win: {}, point: {} },
  components: {},
});

export default defineGame(schema, {
  systems: [
    (w) => {
      for (const { type, player } of w.commands) {
        if (type === 'point') w.player.score[player]++;
        else {
          w.match.winningTeam = w.team(player);
          w.finish();
        }
      }
    },
  ],
});
