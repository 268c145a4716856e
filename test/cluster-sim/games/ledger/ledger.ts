// Each connection counts 0, 1, 2… by command, and the room counts by event, so that a loss or a repeat shows at once.
import { defineGame, defineSchema, int } from 'roomkeep/game';

export const TICKS_PER_BEAT = 3;
export const count = int(0, 1_000_000);

function obey(w) {
  const { tab, counted } = w.player;
  for (const command of w.commands) {
    const { player } = command;
    if (command.type === 'finish') w.finish();
    if (command.type === 'point') w.player.score[player]++;
    if (command.type !== 'count') continue;
    const expected = command.tab === tab[player] ? counted[player] : 0;
    if (command.n !== expected) {
      throw new Error(`commands: tab ${command.tab} gave number ${command.n} where ${expected} was due`);
    }
    tab[player] = command.tab;
    counted[player] = command.n + 1;
  }
}

/** Two timelines of one match come to different results. */
function beat(w) {
  w.match.ticks = w.tick;
  if (w.tick % TICKS_PER_BEAT === 0) w.emit.beat({ tick: w.tick });
}

export const LEDGER = {
  players: { min: 1, max: 4 },
  tickRate: 10,
  maxEntities: 1,
  match: { ticks: count },
  player: { tab: count, counted: count, score: count },
  commands: { count: { tab: count, n: count }, point: {}, finish: {} },
  events: { beat: { tick: count } },
  components: {},
};
export const LEDGER_SYSTEMS = [beat, obey];

export const ledgerGame = (settings) =>
  defineGame(defineSchema({ ...LEDGER, ...settings }), { systems: LEDGER_SYSTEMS });
