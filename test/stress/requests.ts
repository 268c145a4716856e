// Mutants of every JSON body, and of the URLs, that the HTTP API takes, sent to the production routes of a simulated
// cluster. And mutants of the headers that a proxy adds.
import assert from 'node:assert/strict';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { Registry } from 'prom-client';
import { buildGame, packageFolder } from '#server/builds';
import { Quotas } from '#server/lobby';
import { createApp } from '../../packages/server/app/src/http.js';
import { RequestSources } from '../../packages/server/app/src/proxies.js';
import { Candidates } from '../../packages/server/gateway/src/candidates.js';
import { callerOf } from '../../packages/server/lobby/src/routes/context.js';
import { runStory } from '../cluster-sim/story.js';
import { SimulatedProcess } from '../cluster-sim/timeline.js';
import { mutatedCheckpoint } from './files.js';

const ROUNDS = 40;
const MUTANTS_PER_ROUND = 8;
/** A party's request is held until the rest of it comes. */
const GIVE_UP_MS = 3000;
const GUEST = 'a lasting id of a guest';

let builds;

/** Runs `trial` beside one host and one lobby, and resolves as it does. */
export async function inCluster(chance, trial, { hooks = {}, hostOptions = {} } = {}) {
  builds ??= ['realm', 'ledger-teams', 'ledger-lockstep'].map((id) =>
    buildGame(join(packageFolder(), 'test/cluster-sim/games', id)),
  );
  const options = { chance, hooks, hostOptions: { onReport: async () => {}, ...hostOptions } };
  return runStory(await Promise.all(builds), options, (cluster) =>
    trial(cluster, new SimulatedProcess(cluster.timeline, 'caller')),
  );
}

export async function fuzzRequests(chance) {
  await inCluster(chance, (cluster, caller) => sendMutants(cluster, caller, chance));
  return ROUNDS * MUTANTS_PER_ROUND;
}

async function sendMutants(cluster, caller, chance) {
  /** Resolves to the answer's body, unless that is a refusal. */
  async function ask(method, path, given?, token = path.startsWith('admin/') ? 'operator' : undefined) {
    const body = JSON.stringify(given);
    caller.note(`${method} ${path} ${body}`);
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const asked = cluster.fetch(caller, `http://lobby/api/${path}`, { method, headers, body, timeoutMs: GIVE_UP_MS });
    const answer = await asked.catch(() => undefined);
    assert.notEqual(answer?.status, 500, `${method} ${path} ${body}`);
    return answer?.status < 300 ? JSON.parse(answer.body.toString() || '{}') : undefined;
  }
  const post = (path, body?, token?) => ask('POST', path, body, token);
  const roomsNow = async (query = '') => (await ask('GET', `admin/rooms${query}`)).rooms;

  const seats = [{ name: 'Zoë', identity: 'zoe', arrival: { coins: 3 } }, { name: '健' }];
  const first = await post('admin/rooms', { game: 'realm', key: 'north', seats });
  await post(`admin/rooms/${first.room.id}/kick`, { memberId: 1 });
  while ((await roomsNow('?asleep=true')).length === 0) await caller.sleep(2000);
  const file = await ask('GET', `admin/rooms/${first.room.id}/export`);
  await post(`admin/rooms/${first.room.id}/close`);

  /** A world that is let in must not upset the lists, or the host that wakes it. */
  async function importWorld() {
    const checkpoint = Buffer.from(mutatedCheckpoint(Buffer.from(file.checkpoint, 'base64'), chance)).toString(
      'base64',
    );
    const isForged = chance.oneIn(4);
    const room = await post('admin/rooms/import', isForged ? { ...file, checkpoint } : chance.mutateJson(file));
    if (!room) return;
    await Promise.all([roomsNow('?asleep=true'), ask('GET', 'rooms?search=z')]);
    // A world whose thread refuses its checkpoint rightly fails to wake, but it must still close.
    if (!isForged && chance.oneIn(2)) await post('admin/rooms', { game: 'realm', key: room.key, seats });
    await post(`admin/rooms/${encodeURIComponent(room.id)}/close`);
  }

  for (let round = 0; round < ROUNDS; round++) {
    const { room, creatorKey } = await post('rooms', { game: 'ledger-teams', holdStart: true, bots: 1 });
    const { token } = await post(`rooms/${room.id}/join`, { name: 'Ada', creatorKey });
    const world = await post('admin/rooms', { game: 'realm', key: `south ${round}`, seats });
    const party = { code: `friends-${round}-of-Bo`, size: 1 };
    const honest = [
      ['rooms', { game: 'ledger-teams', name: 'é', private: true, options: {}, spectators: true, bots: 2 }],
      ['rooms', { game: 'ledger-lockstep', holdStart: true, lockstep: { delayMs: 200 } }],
      [`rooms/${room.id}/join`, { name: 'Bo', code: 'AB-CD', spectator: false, guest: GUEST }],
      [`rooms/${room.id}/team`, { team: 2, memberId: 1 }, token],
      [`rooms/${room.id}/ready`, { ready: true }, token],
      [`rooms/${room.id}/bots`, { team: 1 }, token],
      [`rooms/${room.id}/kick`, { memberId: 1 }, token],
      [`rooms/${room.id}/again`, { auth: 'a' }, token],
      ['quick-join', { game: 'ledger-teams', name: 'Bo', options: {}, party: [{ name: 'Cy', auth: 'a' }] }],
      ['quick-join', { game: 'ledger-teams', name: 'Bo', party }],
      ['quick-join', { game: 'realm', name: 'Bo', key: 'east', guest: GUEST }],
      ['entries', { game: 'ledger-teams', queue: 'ranked', name: 'Bo', party, guest: GUEST }],
      ['entries', { game: 'ledger-teams', name: 'Bo', party, options: {} }],
      ['admin/rooms', { game: 'realm', key: 'west', options: {}, seats }],
      ['admin/rooms', { game: 'ledger-teams', seats: [{ name: 'Bo', team: 2 }] }],
      [`admin/rooms/${world.room.id}/commands`, { name: 'gift', values: { to: 1, order: 7 }, id: 'once' }],
      ['admin/deliveries/retry', { room: room.id }],
    ];
    for (let count = 0; count < MUTANTS_PER_ROUND; count++) {
      const [path, body, bearer] = chance.pick(honest);
      await (chance.oneIn(3) ? importWorld() : post(path, chance.mutateJson(body), bearer));
    }
    for (const { id } of await roomsNow()) await post(`admin/rooms/${encodeURIComponent(id)}/close`);
    await caller.sleep(2000);
    assert(await ask('GET', 'results'));
  }
}

export function fuzzUrls(chance) {
  return inCluster(chance, async (cluster, caller) => {
    const made = await cluster.asOperator(caller, 'POST', 'rooms', { game: 'ledger-teams', seats: [{ name: 'Bo' }] });
    const { room, seats } = JSON.parse(made.body.toString());
    const page = { game: room.game, limit: 5, cursor: `${room.createdAt}-${room.id}` };
    const honest = [
      ['rooms', { ...page, state: 'waiting', open: true, search: 'é b' }],
      ['admin/rooms', { ...page, asleep: false }],
      ['results', page],
      [`games/${room.game}/queues/ranked/ratings`, { limit: 5, cursor: '5' }],
      [`codes/${seats[0].code}`, {}],
      ...['', '/stats', '/replay'].map((end) => [`rooms/${room.id}${end}`, { code: seats[0].code }]),
    ];
    const textOf = (query) =>
      Object.entries(Object(query))
        .map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`)
        .join('&');
    for (let count = 0; count < 300; count++) {
      const [path, query] = chance.pick(honest);
      const mutant = chance.oneIn(2)
        ? `${path}?${textOf(chance.mutateJson(query))}`
        : Buffer.from(chance.mutate(Buffer.from(`${path}?${textOf(query)}`))).toString();
      const headers = { authorization: 'Bearer operator' };
      const { status } = await cluster.fetch(caller, `http://lobby/api/${mutant}`, { headers, timeoutMs: GIVE_UP_MS });
      assert(status < 500, `GET ${mutant} gives ${status}`);
    }
    return 300;
  });
}

let behindProxy;

/** It answers with all that the server reads from a proxy's headers. No name is looked up. */
async function appBehind(proxy) {
  const log = { debug() {}, warn() {}, error() {} };
  const quotas = new Quotas(false, () => undefined);
  quotas.stop();
  const app = await createApp({ basePath: '', trustProxy: [proxy], quotas, registry: new Registry(), log });
  const sources = new RequestSources([]);
  const candidates = new Candidates({ resolve: async () => ['192.0.2.1'] });
  sources.warnOfSharedAddress(app, [proxy], log);
  app.get('/', async (request) => {
    const offered = await candidates.addresses({ hostname: request.hostname, localAddress: '10.0.0.3', proxied: true });
    return { ...callerOf(request), isInside: sources.isInside(request), offered };
  });
  return app;
}

/** Whatever a client writes in them, it counts as the address that connected, to the server or to a trusted proxy. */
export async function fuzzProxyHeaders(chance) {
  const [proxy, client] = ['10.0.0.2', '203.0.113.9'];
  const app = await (behindProxy ??= appBehind(proxy));
  const addresses = [
    '198.51.100.7',
    '10.0.0.2:4711',
    '[2001:db8::7]:443',
    '::ffff:10.0.0.2',
    'fe80::1%eth0',
    'unknown',
  ];
  const some = () => chance.pick([...addresses, proxy, '1:2:3:4:5:6:1.2.3.4', '::ffff:1.2.3.4%1', 'play.example:8080']);
  // Node refuses a request that has a control character in a header.
  const mutated = (text) =>
    Buffer.from(chance.mutate(Buffer.from(text)))
      .toString('latin1')
      .replace(/[^\t -~\x80-\xff]/g, '');
  for (let count = 0; count < 100; count++) {
    const claimed = mutated(chance.oneIn(2) ? some() : `${some()}, ${some()}`);
    const [remoteAddress, forwardedFor, expected] = chance.pick([
      [client, claimed, client],
      [proxy, `${claimed}, ${client}`, client],
      // As from a proxy that passes on what it was sent.
      [proxy, claimed],
    ]);
    const headers = {
      'x-forwarded-for': forwardedFor,
      [chance.pick(['x-forwarded-host', 'host', 'x-real-ip'])]: mutated(some()),
      [chance.pick(['forwarded', 'x-forwarded-proto', 'via'])]: mutated(`for="${some()}";proto=https`),
    };
    const answer = await app.inject({ url: '/', remoteAddress, headers });
    const { address, isInside, offered } = answer.json();
    const isSound = answer.statusCode === 200 && address === (expected ?? address) && !isInside && offered.every(isIP);
    assert(isSound, `${JSON.stringify(headers)} from ${remoteAddress} gives ${answer.body}`);
  }
  // `inject` frees its requests only when the event loop turns.
  await new Promise(setImmediate);
  return 100;
}
