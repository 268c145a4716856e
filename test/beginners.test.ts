// The bundled games' bots are fair company for someone in their first match.
import { expect, it } from 'vitest';
import { TestRoom } from '#sdk/testing';
import { BEGINNERS } from './support/beginners.js';
import { scaled } from './support/scale.js';

/** The short form stops at the first win. */
const MATCHES = scaled(6, 20);
const WINS_WANTED = scaled(1, MATCHES / 4);

/** Of a result: whether the beginner, who is player 1, won, and what they and their best rival scored. */
const byField =
  (field) =>
  ({ match, players: [beginner, ...rivals] }) => ({
    won: match.winner === 1,
    scored: beginner[field],
    conceded: Math.max(...rivals.map((row) => row[field])),
  });
const OUTCOMES = {
  pitch: ({ match }) => ({ won: match.winningTeam === 1, scored: match.ember, conceded: match.tide }),
  frag: byField('frags'),
  arena: byField('kills'),
  siege: byField('slain'),
};

it.each(Object.keys(OUTCOMES))('a beginner can beat the bots of %s, which put up a fight', async (id) => {
  const { default: game } = await import(`../apps/games/${id}/rules.ts`);
  const { default: bot } = await import(`../apps/games/${id}/bot.ts`);
  const total = { matches: 0, won: 0, scored: 0, conceded: 0 };
  while (total.matches < MATCHES && total.won < scaled(WINS_WANTED, Infinity)) {
    const room = new TestRoom(game, { seed: ++total.matches, bot, link: { latencyMs: 30 } });
    const beginner = room.join({ bot: BEGINNERS[id], rules: game.schema.lockstep !== undefined });
    for (let seats = 1; seats < game.schema.bots.fillTo; seats++) room.addBot();
    room.runUntil(() => beginner.result !== undefined, 25 * 60_000);
    for (const [name, value] of Object.entries(OUTCOMES[id](beginner.result))) total[name] += Number(value);
  }
  console.info(id, total);
  expect(total.won).toBeGreaterThanOrEqual(WINS_WANTED);
  expect(total.conceded).toBeGreaterThanOrEqual(Math.floor(total.scored / 4));
});
