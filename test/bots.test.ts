import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { Directory } from '../dist/packages/server/cluster/src/directory/directory.js';
import { FAULTS } from './games/faulty/rules.js';
import { fromRoot, runCommand, spawnCommand, startTestServer } from './support/server.js';

let server;
let root;
beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), 'roomkeep bots '));
  server = await startTestServer({
    webrtc: false,
    games: [fromRoot('test/games/faulty'), fromRoot('test/games/orders')],
    rateLimit: false,
    seatTimeout: 300,
  });
});
afterAll(async () => {
  await server.stop();
  await rm(root, { recursive: true });
});

const bots = (...flags) => runCommand(['bots', '--url', `${server.url}/`, ...flags.map(String)]);
async function reportOf(...flags) {
  const { code, stdout, stderr } = await bots('--json', ...flags);
  expect(stdout, stderr).not.toBe('');
  return { code, ...JSON.parse(stdout) };
}

async function ordersWith(bot) {
  const folder = join(await mkdtemp(join(root, 'copy')), 'orders');
  await cp(fromRoot('test/games/orders'), folder, { recursive: true });
  await writeFile(join(folder, 'bot.ts'), bot);
  return folder;
}

describe.concurrent('roomkeep bots', () => {
  it.for(['udp', 'ws'])('plays at random over %s, and gives its seats back', async (transport, { expect }) => {
    const report = await reportOf(
      '--game',
      'orders',
      '--rooms',
      2,
      '--players',
      2,
      '--seconds',
      2,
      '--transport',
      transport,
    );
    expect(report).toMatchObject({ failures: [], code: 0, playedBy: 'random', joined: 4, played: 4 });
    expect(report.transports[transport]).toBe(4);
    expect(report.packetsDue).toBeGreaterThan(0);
    for (const id of report.rooms) {
      await expect.poll(async () => (await server.get(`/api/rooms/${id}`)).body.players).toBe(0);
    }
    expect(await server.metric('roomkeep_packets_dropped_total', { reason: 'value' })).toBe(0);
  });

  it("plays by a folder's bot.ts, and takes a finished match for a success, however slowly its end is stored", async (test) => {
    const { writeRoom } = Directory.prototype;
    const writing = vi.spyOn(Directory.prototype, 'writeRoom').mockImplementation(async function (record, progress) {
      if (record.end?.reason === 'finished') await sleep(2000);
      return writeRoom.call(this, record, progress);
    });
    test.onTestFinished(() => writing.mockRestore());
    const folder = await ordersWith('export default (me) => () => me.command(`pass`);');
    const report = await reportOf('--game', folder, '--players', 2, '--seconds', 600, '--option', 'ordersToWin=3');
    expect(report).toMatchObject({ failures: [], code: 0, playedBy: 'bot.ts', finished: 2 });
    const result = async () => (await server.get(`/api/rooms/${report.rooms[0]}`)).body.result?.players;
    await expect.poll(result).toMatchObject([{ name: expect.stringMatching(/^Bot/) }, { player: 2 }]);
  });

  it('names the line at which a bot threw', async ({ expect }) => {
    const folder = await ordersWith(`export default () => () => {\n  throw new Error('lost');\n};`);
    const { code, stdout } = await bots('--game', folder, '--players', 2, '--seconds', 2);
    expect(code).toBe(1);
    expect(stdout).toMatch(/and 1 more threw: lost\n.*bot\.ts:2:/);
  });

  it('fails when the match crashes, or sends too little', async ({ expect }) => {
    const [crashed, starved] = await Promise.all([
      reportOf('--game', 'faulty', '--players', 1, '--option', `fault=${FAULTS.indexOf('throw')}`, '--option', 'at=60'),
      reportOf('--game', 'faulty', '--players', 1, '--seconds', 2, '--option', 'workMs=30'),
    ]);
    expect(crashed).toMatchObject({
      code: 1,
      failures: [{ kind: 'dropped', message: expect.stringContaining('crashed') }],
    });
    expect(starved).toMatchObject({ code: 1, failures: [{ kind: 'starved' }] });
  });

  it('joins a room that exists, reports those refused, and leaves when interrupted', async ({ expect }) => {
    const { room } = (await server.post('/api/rooms', { game: 'orders' })).body;
    await server.post(`/api/rooms/${room.id}/join`, { name: 'Ada' });
    const { child, exited } = spawnCommand([
      'bots',
      '--url',
      server.url,
      '--room',
      room.id,
      '--players',
      '2',
      '--json',
    ]);
    await expect.poll(() => server.metric('roomkeep_room_sent_bytes_total', { room: room.id })).toBeGreaterThan(0);
    child.kill('SIGINT');
    const { code, stdout } = await exited;
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, joined: 1, failures: [{ kind: 'refused' }] });
  });

  it.each([
    [[], /this server has faulty, orders/],
    [['--game', 'chess'], /chess/],
    [['--game', 'orders', '--players', 3], /at most 2 players/],
    [['--game', 'orders', '--rooms', 'many'], /whole number/],
  ])('explains %j in one line', async (flags, expected) => {
    const { code, stderr } = await bots(...flags);
    expect(code).toBe(1);
    expect(stderr).toMatch(expected);
    expect(stderr.trim().split('\n')).toHaveLength(1);
  });
});
