// Data channels through a whole server: in Chromium, and in Node for the arrangements of a cluster.
import { build } from 'esbuild';
import { connect } from 'roomkeep/client';
import { expect, it, type TestContext } from 'vitest';
import { buildGame } from '#server/builds';
import { newClient, udpSocket } from '../packages/server/gateway/test/support.js';
import { describeInBrowser } from './support/browser.js';
import { seatCounter, spawnNode, startCluster, tallyGames } from './support/cluster.js';
import { describeWith } from './support/programs.js';
import { ADMIN_TOKEN, fromRoot, startTestServer } from './support/server.js';

const gatewayPidIn = (output: string) => Number([...output.matchAll(/"gatewayPid":(\d+)/g)].at(-1)![1]);

async function serve(test: TestContext, options = {}) {
  const server = await startTestServer(options);
  test.onTestFinished(server.stop);
  return server;
}

it("an offer needs a seat's token, and junk is refused by name", async (test) => {
  const server = await serve(test);
  const lobby = connect(server.url);
  const [mine, other] = [await lobby.create({ game: 'coins' }), await lobby.create({ game: 'coins', private: true })];
  const { token } = await lobby.reserve(mine.room.id, { name: 'Ada' });
  const offer = (roomId: string, token?: string, sdp = newClient().offer) =>
    server.post(`/api/rooms/${roomId}/webrtc`, { sdp }, { token });

  expect((await offer(mine.room.id)).code).toBe('unauthorized');
  expect((await offer(mine.room.id, mine.creatorKey)).code).toBe('seat_expired');
  expect((await offer(other.room.id, token)).code).toBe('room_not_found');
  expect((await offer(mine.room.id, token, 'hello')).body.error.message).toContain('sdp: must be a WebRTC offer');
  const { sdp } = (await offer(mine.room.id, token)).body;
  expect(sdp.match(/a=candidate.*/g)).toEqual([expect.stringContaining(` 127.0.0.1 ${server.port} typ host`)]);
});

it('a server with WebRTC off, or with its port taken, serves WebSocket', async (test) => {
  const taken = await udpSocket();
  for (const [options, refusal] of [
    [{ webrtc: false }, 'not_found'],
    [{ webrtcPort: taken.port }, 'unavailable'],
  ]) {
    const server = await serve(test, options);
    const connection = await connect(server.url).quickJoin('coins', { name: 'Ada', transport: 'webrtc' });
    await expect.poll(() => server.metric('roomkeep_http_refusals_total', { code: refusal })).toBeGreaterThan(0);
    expect([connection.status, connection.stats.transport]).toEqual(['connected', 'ws']);
    await connection.leave();
  }
});

describeInBrowser('in a browser', (open) => {
  it('play changes over, outlives its gateway with no break, and returns to the next', async (test) => {
    const server = await spawnNode(test, { games: tallyGames(test), webrtc: true });
    const { outputFiles } = await build({
      stdin: { contents: `export * from 'roomkeep/client'`, resolveDir: fromRoot('.') },
      bundle: true,
      write: false,
      globalName: 'globalThis.roomkeep',
    });
    const page = await open(`${server.url}/healthz`);
    await page.evaluate(outputFiles[0].text);
    const { roomId, memberId } = await page.evaluate(async () => {
      const connection = await roomkeep.connect(location.origin).quickJoin('tally', { name: 'Ada' });
      const seen = (window.seen = { connection, sent: 0, statuses: [] });
      connection.on('status', (status) => seen.statuses.push(status));
      seen.timer = setInterval(() => connection.command('count', { n: ++seen.sent }), 50);
      return { roomId: connection.seat.room.id, memberId: connection.seat.memberId };
    });
    const stats = async () => (await server.get(`/api/admin/rooms/${roomId}`, { token: ADMIN_TOKEN })).body.stats;
    await expect.poll(async () => (await stats()).transports).toEqual({ [memberId]: 'webrtc' });
    expect(await server.metric('roomkeep_clients', { transport: 'webrtc' })).toBe(1);

    const { fallbacks } = await stats();
    process.kill(gatewayPidIn(server.output()), 'SIGKILL');
    await expect.poll(() => server.metric('roomkeep_transport_fallbacks_total')).toBeGreaterThan(fallbacks);
    await expect.poll(() => page.evaluate(() => seen.connection.stats.transport)).toBe('webrtc');

    const sent = await page.evaluate(() => (clearInterval(seen.timer), seen.sent));
    const row = () => page.evaluate(() => seen.connection.state().players[0]);
    await expect.poll(row).toMatchObject({ counted: sent, repeated: 0, skipped: 0 });
    expect(await page.evaluate(() => seen.statuses)).not.toContain('reconnecting');
  });
});

describeWith('redis-server', 'in a cluster', (redis) => {
  it("a channel goes through the lobby to a private host, and to a public host's own gateway", async (test) => {
    const cluster = await startCluster(test, redis, 0, { webrtc: true });
    const { lobby, games, admin } = cluster;
    const hidden = await cluster.addHost({ publicHost: undefined });
    await cluster.hostsAre(1);
    const { room } = await connect(lobby.url).create({ game: 'tally' });
    const player = await seatCounter(test, lobby.url, room.id, 'webrtc', (await buildGame(games[0])).game);
    const openPeers = (node) => node.metric('roomkeep_gateway_peers', { state: 'open' });
    await expect.poll(() => hidden.metric('roomkeep_clients', { transport: 'webrtc' })).toBe(1);
    expect([await openPeers(lobby), await hidden.metric('roomkeep_gateways')]).toEqual([1, 0]);

    const exposed = await cluster.addHost();
    await cluster.hostsAre(2);
    await lobby.post(`/api/admin/hosts/${hidden.hostId}/drain`, undefined, admin);
    await expect.poll(() => exposed.metric('roomkeep_clients', { transport: 'webrtc' })).toBe(1);
    await expect.poll(() => openPeers(lobby)).toBe(0);
    expect(await openPeers(exposed)).toBe(1);

    await lobby.kill();
    await player.isPlaying();
    expect(player.connection.stats.transport).toBe('webrtc');
    expect(player.row()).toMatchObject({ repeated: 0, skipped: 0 });
  });
});
