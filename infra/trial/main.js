// Tries the compose files on a real Docker engine: bots play while the hosts are scaled up, scaled down and replaced.
//   npm ci && node infra/trial/main.js [--without-grafana] [plain] [udp] [tls] [sentinel]
// It needs the ports that the files publish, and removes its containers and volumes at the end.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Cluster, docker, ROOT } from './cluster.js';

const ROOMS = 6;
const PLAYERS = 2;
const PATIENCE_MS = 120_000;

const scratch = mkdtempSync(join(tmpdir(), 'roomkeep-trial-'));
const CADDY_ROOT = join(scratch, 'root.crt');

// `drift` stands for an operator's own game. A match of it never ends by itself.
cpSync(join(ROOT, 'examples/drift'), join(scratch, 'games/drift'), { recursive: true });
const DRIFT = { play: ['--game=drift', '--option=rocks=20'], env: { GAMES: join(scratch, 'games') } };
const ARRANGEMENTS = {
  plain: {
    overrides: [],
    play: ['--game=arena'],
    url: 'http://127.0.0.1:8080',
    transport: 'webrtc',
    open: ['8080/tcp', '8080/udp'],
  },
  udp: {
    overrides: ['udp', 'games'],
    play: DRIFT.play,
    env: { ...DRIFT.env, ROOMKEEP_PUBLIC_HOST: '127.0.0.1' },
    url: 'http://127.0.0.1:8080',
    transport: 'udp',
    open: ['8080/tcp', '8080/udp'],
  },
  tls: {
    overrides: ['tls', 'games'],
    play: DRIFT.play,
    env: { ...DRIFT.env, DOMAIN: 'localhost' },
    url: 'https://localhost',
    transport: 'webrtc',
    open: ['443/tcp', '80/tcp', '8080/udp'],
  },
};
ARRANGEMENTS.sentinel = {
  ...ARRANGEMENTS.tls,
  overrides: ['tls', 'games', 'sentinel'],
  env: { ...ARRANGEMENTS.tls.env, REDIS_PASSWORD: randomUUID() },
};

const { values: flags, positionals } = parseArgs({
  options: { 'without-grafana': { type: 'boolean' } },
  allowPositionals: true,
});

async function eventually(claim, check) {
  const startMs = performance.now();
  for (;;) {
    try {
      await check();
      return console.log(`  ${claim} (${Math.round((performance.now() - startMs) / 1000)} s)`);
    } catch (cause) {
      if (performance.now() - startMs > PATIENCE_MS) throw new Error(`Never true: ${claim}`, { cause });
      await sleep(1000);
    }
  }
}

async function scale(cluster, { host, lobby }) {
  console.log(`- ${host} hosts, ${lobby} lobbies`);
  const all = (await cluster.compose('config', '--services')).split('\n');
  const services = all.filter((name) => !(name === 'grafana' && flags['without-grafana']));
  await cluster.compose('up', '-d', '--no-recreate', `--scale=host=${host}`, `--scale=lobby=${lobby}`, ...services);
  await eventually('Prometheus scrapes every replica and nothing else', async () => {
    const lobbies = lobby + Number(cluster.hasFront);
    assert.equal(await cluster.prometheus('sum(up{job="host"})'), host);
    assert.equal(await cluster.prometheus('sum(up{job="lobby"})'), lobbies);
    assert.equal(await cluster.prometheus('count(up)'), host + lobbies);
  });
}

async function checkContainers(cluster, { open }) {
  await eventually('every container is healthy', async () => {
    for (const { Name, State } of await cluster.containers()) assert.equal(State.Health.Status, 'healthy', Name);
  });
  const bindings = (await cluster.containers()).flatMap(({ HostConfig }) =>
    Object.entries(HostConfig.PortBindings ?? {}),
  );
  const published = bindings.filter(([, places]) => places.some(({ HostIp }) => HostIp !== '127.0.0.1'));
  assert.deepEqual(published.map(([port]) => port).sort(), open);
  const [host] = await cluster.containers('host');
  assert.equal(await docker('exec', host.Id, 'id', '-u'), '1000');
  const drainSeconds = await docker('exec', host.Id, 'printenv', 'ROOMKEEP_DRAIN_TIMEOUT');
  assert.ok(host.Config.StopTimeout > Number(drainSeconds));
}

/** For `localhost`, Caddy is its own authority. */
async function checkFront(cluster, { url }) {
  const [caddy] = await cluster.containers('caddy');
  await docker('cp', `${caddy.Id}:/data/caddy/pki/authorities/local/root.crt`, CADDY_ROOT);
  const status = (path) =>
    new Promise((resolve, reject) =>
      get(url, { path, ca: readFileSync(CADDY_ROOT) }, (answer) => resolve(answer.resume().statusCode)).on(
        'error',
        reject,
      ),
    );
  assert.equal(await status('/api/games'), 200);
  const inside = ['/metrics', '/metrics/', '/%6detrics', '//metrics', '/metrics/hosts', '/api/admin/rooms', '/admin'];
  for (const path of [...inside, '/api/%61dmin/rooms']) assert.equal(await status(path), 404, path);
  assert.equal((await fetch('http://127.0.0.1:8080/api/admin/rooms')).status, 401);
  console.log('  the front keeps metrics and the admin API inside');
}

function startBots({ url, play, overrides, transport }) {
  const args = ['bin/roomkeep.js', 'bots', `--url=${url}`, `--rooms=${ROOMS}`, `--players=${PLAYERS}`, ...play];
  const env = { ...process.env, ...(overrides.includes('tls') && { NODE_EXTRA_CA_CERTS: CADDY_ROOT }) };
  const child = spawn(process.execPath, [...args, `--transport=${transport}`, '--seconds=900', '--json'], {
    cwd: ROOT,
    env,
  });
  let printed = '';
  child.stderr.on('data', (text) => (printed += text));
  const report = json(child.stdout).catch(() => ({ failures: [printed] }));
  return { stop: () => (child.kill('SIGTERM'), report) };
}

/** Resolves to the hosts that the matches are on. */
async function matchesGoOn(cluster, { transport }) {
  let before = [];
  await eventually(`all ${ROOMS} matches tick, with all their players on ${transport}`, async () => {
    const earlier = before;
    ({ rooms: before } = await cluster.roomkeep('rooms'));
    assert.equal(before.length, ROOMS);
    for (const { id, stats, members } of before) {
      assert.ok(stats.tick > earlier.find((room) => room.id === id).stats.tick);
      assert.deepEqual(
        members.map((member) => stats.transports[member.id]),
        Array(PLAYERS).fill(transport),
      );
    }
  });
  return new Set(before.map(({ host }) => host));
}

async function electAnotherPrimary(cluster, arrangement) {
  console.log("- Redis's primary is killed");
  const [primary] = await cluster.containers('redis');
  await docker('kill', primary.Id);
  await eventually('a new room is stored, and closed', async () => {
    const body = JSON.stringify({ game: 'drift' });
    const { room } = await (await fetch('http://127.0.0.1:8080/api/rooms', { method: 'POST', body })).json();
    await cluster.roomkeep('close', room.id);
  });
  await matchesGoOn(cluster, arrangement);
}

async function tryOut(cluster, arrangement) {
  const { hasFront } = cluster;
  const lobby = hasFront ? 2 : 1;
  await cluster.compose('build');
  await scale(cluster, { host: 3, lobby });
  await checkContainers(cluster, arrangement);
  if (hasFront) await checkFront(cluster, arrangement);

  const bots = startBots(arrangement);
  try {
    assert.equal((await matchesGoOn(cluster, arrangement)).size, 3);
    await scale(cluster, { host: 1, lobby: 1 });
    const [survivor] = await matchesGoOn(cluster, arrangement);
    const [old] = await cluster.containers('host');
    await scale(cluster, { host: 3, lobby });
    console.log('- the oldest host is stopped, as in a deploy');
    await docker('stop', old.Id);
    assert.ok(!(await matchesGoOn(cluster, arrangement)).has(survivor));
    await eventually('Prometheus counts the moves, and no lost host or match', async () => {
      assert.ok((await cluster.prometheus('sum(roomkeep_restores_total{cause="drain"})')) >= ROOMS);
      assert.equal(await cluster.prometheus('sum(max_over_time(roomkeep_rooms_ended_total[1h]))'), 0);
      assert.equal(await cluster.prometheus('max(roomkeep_hosts{state="lapsed"})'), 0);
    });
    if (arrangement.overrides.includes('sentinel')) await electAnotherPrimary(cluster, arrangement);
  } finally {
    console.log(JSON.stringify(await bots.stop()));
  }
  const report = await bots.stop();
  assert.deepEqual(report.failures, []);
  assert.equal(report.transports[arrangement.transport], ROOMS * PLAYERS);
}

for (const name of positionals.length > 0 ? positionals : Object.keys(ARRANGEMENTS)) {
  const arrangement = ARRANGEMENTS[name] ?? assert.fail(`Choose among ${Object.keys(ARRANGEMENTS).join(', ')}`);
  const cluster = new Cluster(arrangement);
  console.log(`== ${name}`);
  try {
    await tryOut(cluster, arrangement);
    console.log(`== ${name} passed`);
  } catch (error) {
    console.error(await cluster.compose('logs', '--no-color', '--tail=30', 'lobby', 'host'), error);
    process.exitCode = 1;
  } finally {
    await cluster.compose('down', '--volumes');
  }
}
rmSync(scratch, { recursive: true });
