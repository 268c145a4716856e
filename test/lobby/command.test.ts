import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { AdminClient } from '../../apps/cli/src/admin-client.js';
import { flagOf, FLAGS, readSettings, unknownVariables } from '../../apps/cli/src/flags.js';
import { checkSettings } from '../../packages/server/app/src/options.js';
import { fromRoot, runCommand, spawnServer } from '../support/server.js';
import { create, join, OPTIONS, serverForTest } from './support.js';

const settingsFrom = (variables, flags = {}) => checkSettings(readSettings([], flags, variables));

describe('settings', () => {
  it.each([
    [{ ROOMKEEP_UDP_PORTS: ' 9000 - 9010 ' }, { udpPorts: { first: 9000, last: 9010 } }],
    [{ ROOMKEEP_UDP_PORTS: '9000' }, { udpPorts: { first: 9000, last: 9000 } }],
    [
      { ROOMKEEP_PORT: '', ROOMKEEP_REDIS: ' ', ROOMKEEP_NO_RATE_LIMIT: '' },
      { port: 8080, rateLimit: true },
    ],
    [{ ROOMKEEP_ROLE: ' Host', ROOMKEEP_REDIS: 'redis://redis/' }, { role: 'host' }],
    [{ ROOMKEEP_NO_RATE_LIMIT: 'False' }, { rateLimit: true }],
    [{ ROOMKEEP_NO_RATE_LIMIT: '0' }, { rateLimit: true }],
    [{ ROOMKEEP_NO_RATE_LIMIT: 'TRUE' }, { rateLimit: false }],
    [{ ROOMKEEP_RATE_LIMIT: 'off' }, { rateLimit: false }],
    [{ ROOMKEEP_TRUST_PROXY: '10.0.0.0/8, Loopback' }, { trustProxy: ['10.0.0.0/8', '127.0.0.0/8', '::1'] }],
    [{ ROOMKEEP_TRUST_PROXY: 'false' }, { trustProxy: [] }],
    [{ ROOMKEEP_PUBLIC_HOST: 'https://play.example.com/' }, { publicHost: 'play.example.com' }],
    [{ ROOMKEEP_DATA_DIR: '~/rooms' }, { dataDir: `${homedir()}/rooms` }],
    [
      { roomkeep_port: '8090', Roomkeep_Log_Level: 'WARN' },
      { port: 8090, logLevel: 'warn' },
    ],
    [
      { ROOMKEEP_DATA_DIR: '"/srv/my data"', ROOMKEEP_PORT: "'8090'", ROOMKEEP_MAX_ROOMS: '""' },
      { dataDir: '/srv/my data', port: 8090, maxRooms: 100 },
    ],
    [{ ROOMKEEP_BASE_PATH: 'play/' }, { basePath: '/play' }],
    [{ ROOMKEEP_BASE_PATH: '/' }, { basePath: '' }],
    [{ ROOMKEEP_BIND: '[::1]' }, { bind: '::1' }],
    [
      { ROOMKEEP_SEAT_TIMEOUT: '2 m', ROOMKEEP_DRAIN_TIMEOUT: '0', ROOMKEEP_EMPTY_TIMEOUT: '.5s' },
      { seatTimeout: 120, drainTimeout: 0, emptyTimeout: 0.5 },
    ],
    [
      { ROOMKEEP_DATA_DIR: '/srv/my data', ROOMKEEP_GAMES: 'a b:c' },
      { dataDir: '/srv/my data', games: ['a b', 'c'] },
    ],
  ])('read %j', (variables, settings) => expect(settingsFrom(variables)).toMatchObject(settings));

  it.each([
    [{ ROOMKEEP_PORT: '80a' }, /port must be a whole number/],
    [{ ROOMKEEP_UDP_PORTS: '9010-9000' }, /udpPorts must have its lower port first/],
    [{ ROOMKEEP_SEAT_TIMEOUT: 'soon' }, /seatTimeout must be a number of seconds/],
    [{ ROOMKEEP_ROLE: 'lobby' }, /role lobby needs redis/],
    [{ ROOMKEEP_NO_RATE_LIMIT: 'maybe' }, /true or false/],
    [{ ROOMKEEP_TRUST_PROXY: 'true' }, /trustProxy must be IP addresses/],
    [{ ROOMKEEP_PUBLIC_HOST: 'example.com:8080' }, /publicHost must be a host name/],
    [{ ROOMKEEP_JWT_ISSUER: 'studio' }, /jwtIssuer needs jwtSecret or jwksUrl/],
    [{ ROOMKEEP_JWKS_URL: 'https://example.com/keys' }, /jwksUrl needs jwtIssuer/],
    [{ ROOMKEEP_WEBHOOK_URL: 'https://example.com/' }, /webhookUrl needs webhookSecret/],
    [{ ROOMKEEP_WEBHOOK_SECRET: `whsec_${'ab-_'.repeat(8)}` }, /webhookSecret must be .* standard, padded base64/],
    [{ ROOMKEEP_WEBHOOK_SECRET: 'a'.repeat(43) }, /webhookSecret must be .* standard, padded base64/],
    [{ ROOMKEEP_BASE_PATH: 'https://example.com/play' }, /basePath must be a path such as/],
    [{ ROOMKEEP_BASE_PATH: '/api' }, /basePath must not begin with/],
  ])('refuse %j', (variables, message) => expect(() => settingsFrom(variables)).toThrow(message));

  it.each([
    ['a byte order mark', '\uFEFFROOMKEEP_BIND=::1\r\n'],
    ['a byte order mark and a comment', '\uFEFF# Ours\nexport ROOMKEEP_BIND=::1\n'],
    ['a line of spaces', 'A=1\n   \n\t\nROOMKEEP_BIND=::1\n'],
    ['a setting that is commented out', '\uFEFF# ROOMKEEP_PORT=1\n  \n# Ours\n  ROOMKEEP_BIND = ::1\n'],
  ])('are read from a file for `node --env-file` that has %s', (_, text) => {
    const file = `${mkdtempSync(`${tmpdir()}/roomkeep-`)}/.env`;
    onTestFinished(() => rmSync(dirname(file), { recursive: true }));
    writeFileSync(file, text);
    const printed = execFileSync(process.execPath, [`--env-file=${file}`, '-p', 'JSON.stringify(process.env)']);
    expect(settingsFrom(JSON.parse(`${printed}`))).toMatchObject({ bind: '::1', port: 8080 });
  });

  it('ignore what Kubernetes sets for Services named roomkeep and roomkeep-redis', () => {
    const variables = {
      ROOMKEEP_PORT: 'tcp://10.0.0.7:80',
      ROOMKEEP_PORT_80_TCP: 'tcp://10.0.0.7:80',
      ROOMKEEP_PORT_80_TCP_PORT: '80',
      ROOMKEEP_SERVICE_HOST: '10.0.0.7',
      ROOMKEEP_SERVICE_PORT_HTTP: '80',
      ROOMKEEP_REDIS_PORT: 'tcp://10.0.0.8:6379',
    };
    expect(settingsFrom(variables).port).toBe(8080);
    expect(unknownVariables(variables)).toEqual([]);
  });

  it('take a flag before its variable', () => {
    expect(settingsFrom({ ROOMKEEP_PORT: '1' }, { port: '2' }).port).toBe(2);
  });

  it.each([
    ['0.0.0.0', 'http://localhost:9000'],
    ['::1', 'http://[::1]:9000'],
  ])('tell the operating commands where a server that binds %s is', async (bind, base) => {
    vi.stubEnv('ROOMKEEP_BIND', bind).stubEnv('ROOMKEEP_PORT', '9000');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await AdminClient.open({ adminToken: 'token' })).toMatchObject({ base });
  });

  it('are all in the manual', () => {
    const manual = readFileSync(fromRoot('docs/settings.md'), 'utf8');
    expect(FLAGS.map(({ name }) => flagOf(name)).filter((flag) => !manual.includes(`\`${flag}\``))).toEqual([]);
  });
});

describe('roomkeep serve', () => {
  it('says in one line why it cannot start', async () => {
    const running = await serverForTest();
    const failsWith = async (args, env, line) =>
      expect(await runCommand(['serve', ...args], env)).toMatchObject({ code: 1, stderr: expect.stringMatching(line) });
    await failsWith([], { ROOMKEEP_MAX_ROOMS: 'many' }, /^error: ROOMKEEP_MAX_ROOMS must be .*\n$/);
    await failsWith(['--data-dir', running.options.dataDir], {}, /^error: Another Roomkeep process .*\n$/);
    await expect(spawnServer({ ...OPTIONS, port: running.port })).rejects.toThrow(
      /\nerror: port \d+ is in use.*--port\n$/,
    );
  });

  it('is operated with the token that it made, logs no secret, and drains on SIGTERM', async () => {
    const server = await spawnServer(
      { ...OPTIONS, adminToken: undefined, logLevel: 'trace' },
      { ROOMKEEP_MAX_ROOM: '5', ROOMKEEP_MAX_ROOMS: '5' },
    );
    onTestFinished(server.stop);
    const run = (...args) => runCommand([...args, '--url', `${server.url}/`, '--data-dir', server.options.dataDir]);
    const created = await create(server, { name: 'Den', private: true, password: 'open sesame' });
    const { id } = created.room;
    const seat = await join(server, created, { name: 'Zoë', code: created.code, password: 'open sesame' });
    await server.get(`/api/codes/${created.code}`);
    await server.get(`${created.path}/replay?code=${created.code}`);

    expect((await run('rooms')).stdout).toMatch(new RegExp(`^ROOM .*\n${id} +quad +waiting +private +1/4 .* Den\n$`));
    expect(await run('kick', id, 'Bo')).toMatchObject({ code: 1, stderr: expect.stringMatching(/nobody.*Zoë/s) });
    expect((await run('kick', id, 'zoe\u0308')).stdout).toBe(`Removed Zoë from ${id}.\n`);
    expect(JSON.parse((await run('close', id, '--json')).stdout)).toMatchObject({ endReason: 'closed', players: 0 });
    expect((await run('drain', '--wait')).stdout).toContain(`${server.hostId} is drained`);
    expect((await server.get('/readyz')).status).toBe(503);

    const adminToken = (await run('token')).stdout.trim();
    expect((await server.kill('SIGTERM')).code).toBe(0);
    expect(server.output()).toContain(id);
    expect(server.output()).toContain('no such setting: ROOMKEEP_MAX_ROOM"');
    for (const secret of [created.code, created.creatorKey, 'open sesame', seat.token, seat.ticket, adminToken]) {
      expect(server.output()).not.toContain(secret);
    }
  });
});
