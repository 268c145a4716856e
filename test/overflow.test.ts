import { pino } from 'pino';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { scratchGames } from './support/rules.js';
import { startTestServer } from './support/server.js';

const write = scratchGames();

it('a live match counts clamped values and failed spawns, and logs each field once', async () => {
  const logged = [];
  const log = pino({ level: 'warn' }, { write: (line) => logged.push(JSON.parse(line).msg) });
  const server = await startTestServer({
    games: [write({ body: 'w.match.n = -1; w.spawn({});' })],
    log,
    webrtc: false,
  });
  onTestFinished(server.stop);
  const player = await connect(server.url).quickJoin('game1', { name: 'Ada' });
  onTestFinished(() => player.leave());
  for (const name of ['clamped_values', 'failed_spawns']) {
    await expect.poll(() => server.metric(`roomkeep_${name}_total`, { game: 'game1' })).toBeGreaterThan(20);
  }
  const overflows = logged.filter((line) => /clamped|spawn/.test(line));
  expect(overflows).toEqual([expect.stringContaining('match.n'), expect.stringContaining('maxEntities')]);
});
