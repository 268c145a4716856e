// What the compose files rely on in `roomkeep serve`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'roomkeep/client';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { FLAGS, variableOf } from '../../apps/cli/src/flags.js';
import { tempFolder } from '../support/cluster.js';
import { fromRoot, startTestServer } from '../support/server.js';

it('has rooms listen apart from HTTP, and writes its URL to a file', async (test) => {
  const urlFile = join(tempFolder(test), 'url');
  const server = await startTestServer({ bind: 'localhost', udpBind: '0.0.0.0', publicHost: '127.0.0.1', urlFile });
  test.onTestFinished(server.stop);
  const lobby = connect(readFileSync(urlFile, 'utf8').trim());
  const connection = await lobby.quickJoin('coins', { name: 'Ada', transport: 'udp' });
  expect(connection.stats.transport).toBe('udp');
  await connection.leave();
  await expect(startTestServer({ udpBind: '192.0.2.1' })).rejects.toThrow('udpBind 192.0.2.1 is not an address');
});

it("tells Prometheus where the hosts are, but not a proxy's clients", async (test) => {
  const server = await startTestServer();
  test.onTestFinished(server.stop);
  const target = { targets: [`127.0.0.1:${server.port}`], labels: { host: server.hostId } };
  expect((await server.get('/metrics/hosts')).body).toEqual([target]);
  expect((await server.get('/metrics/hosts', { headers: { 'x-forwarded-for': '10.0.0.1' } })).status).toBe(404);
});

it('every compose file that sets up the lobby sets up the gateway, which is one too', () => {
  for (const file of readdirSync(fromRoot('infra')).filter((name) => name.startsWith('compose.'))) {
    const { services } = parse(readFileSync(fromRoot(`infra/${file}`), 'utf8'), { logLevel: 'silent' });
    if (file === 'compose.tls.yml') expect(services.gateway.ports).toEqual([expect.stringContaining('/udp')]);
    else expect(services.gateway, file).toEqual(services.lobby);
  }
});

it.each(['docker-compose.yml', 'infra/compose.sentinel.yml'])("%s flushes each of Redis's writes", (file) => {
  expect(readFileSync(fromRoot(file), 'utf8')).toMatch(/--appendonly\W+yes\W+--appendfsync\W+always/);
});

it('knows every variable that the image and the compose files set', () => {
  const files = [
    'docker-compose.yml',
    'infra/Dockerfile',
    'infra/compose.udp.yml',
    'infra/compose.tls.yml',
    'infra/compose.sentinel.yml',
  ];
  const known = [...FLAGS.map(({ name }) => name), 'noRateLimit', 'noWebrtc'].map(variableOf);
  for (const file of files) {
    for (const variable of readFileSync(fromRoot(file), 'utf8').match(/ROOMKEEP_\w+/g))
      expect(known).toContain(variable);
  }
});
