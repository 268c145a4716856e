import { connect } from 'roomkeep/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { tempFolder } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { startTestServer } from '../support/server.js';
import { gameFolders, OPTIONS, serverForTest } from './support.js';

const DOUBLES = { games: gameFolders('doubles'), webrtc: false };
const guestOf = (name) => `the lasting id of ${name}`;
const as = (server, name) => connect(server.url, { guest: guestOf(name) });

/** It is cancelled, or gives up its seat, when the test ends. */
function queue(server, name, queueName = 'duel', more = {}) {
  const cancel = new AbortController();
  const statuses = [];
  const onStatus = (status) => statuses.push(status);
  const entered = as(server, name).queue('doubles', queueName, { name, signal: cancel.signal, onStatus, ...more });
  onTestFinished(
    () => (
      cancel.abort(),
      entered.then(
        (connection) => connection.leave(),
        () => {},
      )
    ),
  );
  return Object.assign(entered, { cancel, statuses });
}

async function win(winner, ...others) {
  winner.command('win');
  await expect
    .poll(() => [winner, ...others].map(({ closeReason }) => closeReason))
    .toEqual([winner, ...others].map(() => 'finished'));
}
const standings = async (server, name = 'duel') =>
  (await connect(server.url).ratings('doubles', name)).players.map((row) => Object.values(row));
const enter = (server, name, more = {}) =>
  server.post('/api/entries', { game: 'doubles', queue: 'duel', name, guest: guestOf(name), ...more });
const wait = (server, { body }, signal = undefined) =>
  server.post('/api/entries/wait', undefined, { token: body.entry, signal });
const waiting = (server) => server.metric('roomkeep_queue_entries');

describe('a queue', () => {
  let server;
  beforeAll(async () => void (server = await startTestServer({ ...OPTIONS, ...DOUBLES })));
  afterAll(() => server.stop());

  it('keeps a party on one team, and seats no newcomer', async () => {
    const party = { code: 'kq7w 2mxp', size: 2 };
    const first = queue(server, 'Ann', 'pairs', { party });
    await expect.poll(() => first.statuses.at(-1)?.party).toEqual({ size: 2, present: 1 });
    await expect(queue(server, 'Odd', 'pairs', { party: { ...party, size: 1 } })).rejects.toThrow('the others said 2');
    const others = [
      queue(server, 'Bo', 'pairs'),
      queue(server, 'Cy', 'pairs'),
      queue(server, 'Di', 'pairs', { party: { code: 'KQ7W-2MXP', size: 2 } }),
    ];
    const [ann] = await Promise.all([first, ...others]);
    const teams = Object.fromEntries(ann.roster().map(({ name, team }) => [name, team]));
    expect([ann.phase, teams.Ann === teams.Di, teams.Bo === teams.Cy, teams.Ann === teams.Bo]).toEqual([
      'playing',
      true,
      true,
      false,
    ]);
    const { text, body } = await server.get(`/api/rooms/${ann.seat.room.id}`);
    expect([body.queue, body.joinable, /KQ7W|lasting/i.test(text)]).toEqual([
      { name: 'pairs', rated: true },
      false,
      false,
    ]);
  });

  it.each([
    [[2, 1], 'the others said 2'],
    [[2, 2, 2], 'That party is complete'],
  ])('refuses the last of friends who enter all at once, with the sizes %j', async (sizes, why) => {
    const entries = [];
    for (const size of sizes) {
      const party = { code: `all at once ${sizes.length}`, size };
      entries.push((await enter(server, `Friend ${entries.length}`, { queue: 'pairs', party })).body.entry);
    }
    const waits = entries.map((entry, index) => queue(server, `Friend ${index}`, 'pairs', { entry }));
    await expect(Promise.race(waits)).rejects.toThrow(why);
    await expect(waits.at(-1)).rejects.toThrow(why);
  });

  it('fills with bots after their time, unrated', async () => {
    const ann = await queue(server, 'Ann', 'quick');
    expect(ann.roster().map(({ bot, team }) => [bot, team])).toEqual([
      [false, 1],
      [true, 2],
    ]);
    await win(ann);
    expect(await as(server, 'Ann').room(ann.seat.room.id)).toMatchObject({ queue: { rated: false } });
    expect(await standings(server, 'quick')).toEqual([]);
    expect(await server.metric('roomkeep_queue_matches_total', { queue: 'quick', bots: 'yes' })).toBe(1);
  });

  it('forgets whoever cancels or closes the tab, and matches nobody with themself', async () => {
    const cancelled = queue(server, 'Gone');
    await expect.poll(() => waiting(server)).toBe(1);
    cancelled.cancel.abort(new Error('changed my mind'));
    await expect(cancelled).rejects.toThrow('changed my mind');
    await expect.poll(() => waiting(server)).toBe(0);
    const tab = new AbortController();
    wait(server, await enter(server, 'Closed'), tab.signal).catch(() => {});
    await expect.poll(() => waiting(server)).toBe(1);
    tab.abort();
    await expect.poll(() => waiting(server)).toBe(0);

    const tabs = [queue(server, 'Eve'), queue(server, 'Eve')];
    await expect.poll(() => waiting(server)).toBe(2);
    const fay = await queue(server, 'Fay');
    expect(
      fay
        .roster()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['Eve', 'Fay']);
    await Promise.race(tabs);
  });

  it("does not let a guest's second tab make up their party", async () => {
    const party = { code: 'just myself', size: 2 };
    const first = queue(server, 'Gil', 'pairs', { party });
    await expect.poll(() => first.statuses.length).toBeGreaterThan(1);
    queue(server, 'Gil', 'pairs', { party });
    await expect(first).rejects.toMatchObject({ code: 'already_seated' });
  });

  it('costs nobody their place when another does not turn up', async () => {
    const patient = queue(server, 'Gus');
    const absent = await enter(server, 'Absent');
    await expect.poll(async () => (await wait(server, absent)).body.seat).toBeDefined();
    const { waitedMs } = (await wait(server, absent)).body;
    await server.post('/api/entries/cancel', undefined, { token: absent.body.entry });
    const [gus] = await Promise.all([patient, queue(server, 'Hal')]);
    expect(
      gus
        .roster()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(['Gus', 'Hal']);
    expect([
      new Set(patient.statuses.map(({ entry }) => entry)).size,
      patient.statuses.at(-1).waitedMs > waitedMs,
    ]).toEqual([1, true]);
    expect((await wait(server, absent)).code).toBe('seat_expired');
  });

  it('refuses what cannot be matched, and says why', async () => {
    const refusal = async (more) => Object.values((await enter(server, 'Ann', more)).body.error);
    expect(await refusal({ queue: 'ranked' })).toEqual([
      'unknown_queue',
      expect.stringContaining('duel, pairs, quick'),
    ]);
    expect(await refusal({ party: { code: 'abcdefgh', size: 2 } })).toEqual([
      'bad_request',
      'party.size: at most 1 here',
    ]);
    expect(await refusal({ party: { code: 'a b c d e', size: 1 } })).toEqual([
      'bad_request',
      expect.stringContaining('party.code'),
    ]);
    expect((await server.get('/api/games/doubles/queues/none/ratings')).code).toBe('unknown_queue');
  });

  it('gathers a party by its code for a quick join too, through the SDK or plain HTTP', async () => {
    const party = { code: 'our own code', size: 2 };
    const [ann, { body: bo }] = await Promise.all([
      as(server, 'Ann').quickJoin('doubles', { name: 'Ann', party }),
      server.post('/api/quick-join', { game: 'doubles', name: 'Bo', party }),
    ]);
    onTestFinished(() => ann.leave());
    const teams = bo.room.members.filter(({ bot }) => !bot).map(({ team }) => team);
    expect([bo.room.id, teams.length, new Set(teams).size]).toEqual([ann.seat.room.id, 2, 1]);
  });
});

it('rates a match once, makes a quitter lose, and keeps ratings through restarts and pruning', async (test) => {
  const options = { ...DOUBLES, dataDir: tempFolder(test) };
  let server = await serverForTest(options);
  const [ann, bo] = await Promise.all([queue(server, 'Ann'), queue(server, 'Bo')]);
  await win(ann, bo);
  const { ratings } = await as(server, 'Ann').room(ann.seat.room.id);
  expect(ratings.find(({ name }) => name === 'Ann')).toEqual({
    player: ann.player,
    name: 'Ann',
    before: 1000,
    after: 1105,
  });
  expect(await standings(server)).toEqual([
    ['Ann', 1105, 1],
    ['Bo', 895, 1],
  ]);
  const rematch = await as(server, 'Ann').playAgain(ann.seat);
  expect(rematch.room.queue).toBeUndefined();

  const [leader, cy] = await Promise.all([queue(server, 'Ann'), queue(server, 'Cy')]);
  await leader.leave();
  await expect.poll(() => cy.roster().some(({ bot }) => bot)).toBe(true);
  await win(cy);
  const expected = await standings(server);
  expect(expected.map(([name, , matches]) => [name, matches])).toEqual([
    ['Cy', 1],
    ['Ann', 2],
    ['Bo', 1],
  ]);
  expect(await connect(server.url).ratings('doubles', 'duel', { limit: 1, cursor: '1' })).toMatchObject({
    players: [{ name: 'Ann' }],
    next: '2',
  });

  for (const keepDays of [7, 1e-9, 1e-9]) {
    await server.stop();
    server = await serverForTest({ ...options, keepDays });
    expect(await standings(server)).toEqual(expected);
  }
  await expect.poll(async () => (await server.get(`/api/rooms/${ann.seat.room.id}`)).code).toBe('room_not_found');
});

it("matches by a studio's own ratings and hooks, and lets an identity wait once", async () => {
  const points = { low: 0, high: 9000, banned: 1, unreadable: 1, next: 2 };
  const hooks = {
    authenticate: ({ token }) => ({ identity: token }),
    rating: ({ identity }) => points[identity],
    allowJoin({ identity }) {
      if (identity === 'unreadable') throw new Error('a damaged row');
      return identity !== 'banned';
    },
  };
  const server = await serverForTest({ ...DOUBLES, hooks });
  const signedIn = (auth) => {
    const cancel = new AbortController();
    onTestFinished(() => cancel.abort());
    return connect(server.url, { auth }).queue('doubles', 'duel', { name: auth, signal: cancel.signal });
  };
  const replaced = signedIn('low').catch(({ code }) => code);
  signedIn('high').catch(() => {});
  await expect.poll(() => waiting(server)).toBe(2);
  const low = signedIn('low');
  await expect.poll(() => waiting(server)).toBe(3);
  const banned = signedIn('banned').catch(({ code }) => code);
  expect([await replaced, await banned]).toEqual(['already_seated', 'forbidden']);
  await expect(signedIn('unreadable')).rejects.toThrow(/could not let you in/);
  const [next] = await Promise.all([signedIn('next'), low]);
  expect(
    next
      .roster()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['low', 'next']);
  await win(next, await low);
  expect(await standings(server)).toEqual([]);
});

describeWith('redis-server', 'a queue in a cluster', (program) => {
  it('matches across lobbies, keeps a place through the death of one, and stores ratings in Redis', async () => {
    const redis = await startRedis(program);
    onTestFinished(redis.stop);
    const [main, doomed] = await Promise.all(
      ['all', 'lobby'].map((role) =>
        serverForTest({ ...DOUBLES, redis: redis.url, ...(role === 'lobby' && { role }) }),
      ),
    );
    const entered = await enter(doomed, 'Ann');
    wait(doomed, entered).catch(() => {});
    await expect.poll(() => waiting(doomed)).toBe(1);
    await doomed.stop();

    const [ann, bo] = await Promise.all([queue(main, 'Ann', 'duel', { entry: entered.body.entry }), queue(main, 'Bo')]);
    expect(ann.seat.token).toBe(entered.body.entry);
    await win(bo, ann);
    expect(await standings(main)).toEqual([
      ['Bo', 1105, 1],
      ['Ann', 895, 1],
    ]);
  });
});
