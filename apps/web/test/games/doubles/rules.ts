// Tally for two teams, with bots and a queue: whoever presses Space twice wins for their team.
import { defineGame, defineSchema, int, press, teamRef } from 'roomkeep/game';

export const about = { title: 'Doubles', controls: 'Space to score', touchControls: 'Tap to score' };

const schema = defineSchema({
  players: { min: 2, max: 4 },
  sendRate: 15,
  teams: { count: 2, names: ['Ember', 'Tide'] },
  bots: { fillTo: 4, takeOver: true },
  queues: { ranked: { players: 2, rated: true }, pairs: { players: 4, rated: true } },
  maxEntities: 0,
  match: { winningTeam: teamRef() },
  player: { score: int(0, 2) },
  input: { tap: press() },
  components: {},
});

export default defineGame(schema, {
  systems: [
    (w) => {
      for (const player of w.players()) {
        if (!w.input(player).tap || ++w.player.score[player] < 2) continue;
        w.match.winningTeam = w.team(player);
        return w.finish();
      }
    },
  ],
});
