// Mutants of what the nodes of a simulated cluster read from the directory, from each other and from a studio's hooks.
// Each may cost its own room or player anything. None may stop a process, or harm the room of a witness.
import assert from 'node:assert/strict';
import { fastify } from 'fastify';
import { OPERATOR } from '#core/seats';
import { Directory, hashSecret, SECRET_HEADER } from '#server/cluster';
import { internalRoutes } from '#server/host';
import { readRecord } from '../../packages/server/cluster/src/directory/stored-record.js';
import { listOf } from '../../packages/server/lobby/src/queues/entries.js';
import { serveHttp } from '../cluster-sim/cluster.js';
import { OFFER, roomFilesOfVersion1 } from './files.js';
import { inCluster } from './requests.js';

const GAME = 'ledger-teams';
const SEATS = [{ name: 'Zoë', identity: 'zoe', arrival: { coins: 3 } }, { name: '健' }];
const MUTANTS = 30;

/** `trial` is given `isUnharmed`, to call after each mutant. An error that is only logged, or answered, is no failure. */
function besideWitness(chance, trial, hooks = {}) {
  const run = async (cluster, caller) => {
    cluster.onError = () => {};
    async function ask(method, path, given?, token = path.startsWith('admin/') ? 'operator' : undefined) {
      const [body, headers] = [JSON.stringify(given), token ? { authorization: `Bearer ${token}` } : {}];
      const asked = cluster.fetch(caller, `http://lobby/api/${path}`, { method, headers, body, timeoutMs: 20_000 });
      const answer = await asked;
      return { status: answer.status, ...JSON.parse(answer.body.toString() || '{}') };
    }
    const post = (path, body?, token?) => ask('POST', path, body, token);
    const stored = async ({ id }) => (await cluster.redis.store.read(id)).record;

    const { room } = await post('rooms', { game: GAME, holdStart: true });
    const { token } = await post(`rooms/${room.id}/join`, { name: 'Witness' });
    const essence = ({ settings, epoch, state, members }) => [settings, epoch, state, members.map(({ name }) => name)];
    const before = essence(await stored(room));
    async function isUnharmed({ lists = ['rooms', 'rooms?search=z', 'admin/rooms?asleep=true', 'results'] } = {}) {
      assert.equal((await post(`rooms/${room.id}/rejoin`, {}, token)).status, 200, 'the witness has lost their seat');
      assert.deepEqual(essence(await stored(room)), before);
      for (const path of lists) assert.equal((await ask('GET', path)).status, 200, `GET ${path} fails`);
    }
    await trial({ cluster, caller, ask, post, stored, isUnharmed });
    return MUTANTS;
  };
  // So that the witness, who never connects, keeps the seat.
  return inCluster(chance, run, { hooks, hostOptions: { seatTimeoutMs: 1e9, onResult: async () => {} } });
}

/** A record that the directory lets through is listed, restored, joined, swept, delivered and closed. */
export function fuzzRecords(chance) {
  return besideWitness(chance, async ({ cluster, caller, ask, post, stored, isUnharmed }) => {
    const { store } = cluster.redis;
    const directory = new Directory(store, caller);
    const originals = [];
    const world = await post('admin/rooms', { game: 'realm', key: 'north', seats: SEATS });
    const { room, creatorKey } = await post('rooms', { game: GAME, holdStart: true, bots: 1 });
    await post(`rooms/${room.id}/join`, { name: 'Bo' });
    const { token } = await post(`rooms/${room.id}/join`, { name: 'Ada', creatorKey });
    await post(`rooms/${room.id}/kick`, { memberId: 2 }, token);
    for (const each of [world.room, room]) {
      originals.push([await stored(each), (await store.readMatch(each.id)).checkpoints[0]]);
      await post(`admin/rooms/${each.id}/close`);
    }
    const ended = await stored(room);
    const rated = (people) => people.map((person) => ({ ...person, standing: { skill: 1, certainty: 0.5 } }));
    const result = { match: { winner: 1 }, players: [{ player: 1, name: 'Ada', score: 3 }] };
    const reports = [{ number: 1, name: 'saved', tick: 1, player: 1, identity: 'zoe', values: {} }];
    const settings = { ...ended.settings, queue: { name: 'ranked', rated: true } };
    const end = { ...ended.end, reason: 'finished', result, reports };
    originals.push([{ ...ended, settings, members: rated(ended.members), departed: rated(ended.kicked), end }]);
    // With a game and a match that this cluster can run.
    const [{ build, schemaHash }, saved] = originals[1];
    const ofVersion1 = roomFilesOfVersion1().map(({ record }) => {
      return [{ ...record, build, schemaHash, settings: { ...record.settings, game: GAME } }, saved];
    });

    for (let count = 0; count < MUTANTS; count++) {
      const [original, checkpoint] = chance.pick(chance.oneIn(3) ? ofVersion1 : originals);
      const id = `mutant${count}`;
      const honest = { ...original, id, code: id, host: 'gone' };
      readRecord(id, JSON.parse(JSON.stringify(honest)));
      const mutant = chance.mutateJson(honest);
      caller.note(JSON.stringify(mutant));
      let record;
      try {
        record = readRecord(id, mutant);
      } catch (error) {
        assert(error.message.includes(id), error);
        continue;
      }
      await directory.writeRoom(record, { checkpoint, replay: { offset: 0, bytes: new Uint8Array() } });
      await ask('GET', `rooms/${id}`);
      await post(`rooms/${id}/rejoin`, {}, original.settings.key ? world.seats[0].token : token);
      await post(`rooms/${id}/join`, { name: 'Cy' });
      await caller.sleep(1000);
      await isUnharmed();
      await post(`admin/rooms/${id}/close`);
    }
    await caller.sleep(30_000);
    await isUnharmed();
  });
}

/** Two people who wait in the same queue as a damaged entry are still matched. */
export function fuzzEntries(chance) {
  return besideWitness(chance, async ({ cluster, caller, post, isUnharmed }) => {
    const { store } = cluster.redis;
    const queue = { game: GAME, queue: 'ranked' };
    const enter = async (more) => (await post('entries', { ...queue, name: 'Bo', ...more })).entry;
    const wait = (secret) => post('entries/wait', {}, secret);
    const waits = [];
    for (let count = 0; count < MUTANTS; count++) {
      const secret = await enter({ party: { code: `friends-${count}-of-Bo`, size: 1 } });
      const [hash, key] = [hashSecret(secret), `entry:${hashSecret(secret)}`];
      const honest = await store.get(key);
      const mutant = Buffer.from(chance.mutateJsonText(JSON.parse(honest))).toString();
      caller.note(mutant);
      await store.compareAndSet(key, honest, mutant, 60_000);
      await store.setField(listOf(queue), hash, mutant, 10_000);
      waits.push(wait(secret));
    }
    const isMatched = async (secret) => {
      for (let tries = 0; tries < 20; tries++) if ((await wait(secret)).seat) return true;
    };
    const honest = [await enter(), await enter()];
    assert.deepEqual(await Promise.all(honest.map(isMatched)), [true, true], 'the queue is held up');
    await Promise.all(waits);
    await isUnharmed();
  });
}

/** Through the host's own routes. A host trusts its callers, so what it stores for them may be past listing. */
export function fuzzCalls(chance) {
  return besideWitness(chance, async ({ cluster, caller, post, stored, isUnharmed }) => {
    const [process] = cluster.hosts;
    const app = fastify();
    await cluster.timeline.paused(() => app.register(internalRoutes, { host: process.host }).ready());
    const headers = { [SECRET_HEADER]: process.host.secret, 'content-type': 'application/json' };
    const call = (method, body) => {
      caller.note(`${method} ${body}`);
      const serve = (connection) =>
        serveHttp(app, { method: 'POST', url: `/internal/${method}`, headers, body }, connection);
      return cluster.network.call(caller, process, serve, { timeoutMs: 60_000 });
    };

    const made = [
      { game: 'realm', key: 'north', seats: SEATS },
      { game: GAME, seats: [{ name: 'Bo' }] },
    ];
    const { room } = await post('admin/rooms', chance.pick(made));
    const { id: roomId, settings, creatorKeyHash, members } = await stored(room);
    const by = members[0].tokens[0].hash;
    for (let count = 0; count < MUTANTS; count++) {
      const joiner = { name: 'Bo', tokenHash: `hash${count}`, identity: `bo${count}`, team: 1, arrival: { coins: 1 } };
      const commands = [
        { type: 'join', party: [joiner], reserved: true, bots: 1 },
        { type: 'join', party: [{ ...joiner, standing: { skill: 0, certainty: 0 } }], spectator: true },
        { type: 'rejoin', by },
        { type: 'leave', by: `hash${count - 1}` },
        { type: 'kick', by: OPERATOR, memberId: 3 },
        { type: 'addBot', by: OPERATOR, team: 1 },
        { type: 'setTeam', by: OPERATOR, team: 2, memberId: 1 },
        { type: 'setReady', by, ready: true },
        { type: 'displace', memberId: 2 },
      ];
      const [method, body] = chance.pick([
        ...commands.map((command) => ['command', { roomId, command }]),
        ['create', { id: `new${count}`, code: `NEW${count}`, epoch: 1, settings, creatorKeyHash, invitations: [] }],
        ['send', { roomId, id: `${count}`, name: 'gift', values: { to: 1, order: 7 } }],
        ['owesReports', { roomId, identity: 'zoe' }],
        ['offer', { roomId, tokenHash: by, sdp: OFFER, addressKey: 'a', callerHostId: process.host.id }],
        [chance.pick(['room', 'stats', 'restore', 'closeAsleep', 'prepare', 'adopt', 'ping']), { roomId, epoch: 1 }],
      ]);
      await call(method, chance.mutateJsonText(body));
      await caller.sleep(200);
      await isUnharmed({ lists: [] });
    }
    await caller.sleep(30_000);
    await isUnharmed({ lists: [] });
  });
}

/** Whoever is seated has the identity that the hook gave, and was allowed in. */
export function fuzzHookAnswers(chance) {
  const honest = {
    authenticate: { identity: 'bo' },
    allowCreate: true,
    allowJoin: true,
    loadPlayer: { coins: 3 },
    rating: 1000,
  };
  let answers = honest;
  const hooks = Object.fromEntries(Object.keys(honest).map((name) => [name, async () => answers[name]]));
  const trial = async ({ caller, post, stored, isUnharmed }) => {
    for (let count = 0; count < MUTANTS; count++) {
      const name = chance.pick(Object.keys(honest));
      answers = { ...honest, authenticate: { identity: `bo${count}` } };
      answers[name] = chance.mutateJson(answers[name]);
      caller.note(JSON.stringify(answers));
      const { room, memberId } = await post('quick-join', { game: 'realm', name: 'Bo', key: `east ${count % 8}` });
      if (room) {
        const { identity, arrival } = (await stored(room)).members.find(({ id }) => id === memberId);
        assert(answers.authenticate && answers.allowJoin && identity === answers.authenticate.identity);
        assert(['string', 'undefined'].includes(typeof identity) && Number.isFinite(arrival?.coins ?? 0));
      }
      const { entry } = await post('entries', { game: GAME, queue: 'ranked', name: 'Bo' });
      assert(!entry || Number.isFinite(answers.rating));
      answers = honest;
      await isUnharmed();
    }
  };
  return besideWitness(chance, trial, hooks);
}
