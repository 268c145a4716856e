// What people really do with seats, through the SDK. The rules themselves are tested in core/seats.
import { connect } from 'roomkeep/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startTestServer } from '../support/server.js';
import { admin, gameFolders, OPTIONS, serverForTest } from './support.js';

const names = (room) => room.members.map(({ name }) => name);
const kept = async (entering) => {
  const connection = await entering;
  onTestFinished(() => connection.leave());
  return connection;
};
async function finish(winner, ...others) {
  await expect.poll(() => winner.phase).toBe('playing');
  winner.command('win');
  for (const connection of [winner, ...others]) await expect.poll(() => connection.closeReason).toBe('finished');
}

describe('where players sign in', () => {
  const revoked = new Set();
  const results = [];
  let onJoin = () => {};
  let server;
  const as = (auth) => connect(server.url, { auth });
  beforeAll(async () => {
    const hooks = {
      authenticate: ({ token }) => token && !revoked.has(token) && { identity: `${token}@example.com` },
      allowJoin: async () => (await onJoin(), true),
      onResult: (room) => void results.push(room),
    };
    server = await startTestServer({ ...OPTIONS, webrtc: false, hooks });
  });
  afterAll(() => server.stop());

  it('an identity is shown to its owner and the back end, and to nobody else', async () => {
    const { room } = await as('ann').create({ game: 'quad' });
    const [ann, bo, cy] = [
      await as('ann').join(room.id, { name: 'A' }),
      await as('bo').join(room.id, { name: 'B' }),
      await as('cy').join(room.id, { name: 'C' }),
    ];
    const seen = async () =>
      (
        await Promise.all(
          ['/api/rooms', '/api/results', `/api/rooms/${room.id}`, `/api/codes/${ann.seat.code}`].map((path) =>
            server.get(path),
          ),
        )
      )
        .map(({ text }) => text)
        .join();
    expect(await seen()).not.toContain('example.com');
    await expect.poll(() => ann.state().players).toHaveLength(3);
    await cy.leave();
    await finish(ann, bo);
    expect(await seen()).not.toContain('example.com');
    const identities = (shown) => [...new Set(JSON.stringify(shown).match(/\w+(?=@example)/g))];
    expect(identities([bo.seat, bo.result, await as('bo').room(room.id, bo.seat)])).toEqual(['bo']);
    await expect
      .poll(() => results.find(({ id }) => id === room.id))
      .toMatchObject({
        result: { players: [{ identity: 'ann@example.com' }, { identity: 'bo@example.com' }] },
        departed: [{ identity: 'cy@example.com', row: { score: 0 } }],
      });
  });

  it("overlapping quick joins of one identity take one seat, even a room's last", async () => {
    const reserve = (auth) => as(auth).quickReserve({ game: 'quad', name: auth, options: { level: 8 } });
    for (const auth of ['p', 'q', 'r']) await reserve(auth);
    const seats = await Promise.all([reserve('s'), reserve('s'), reserve('s')]);
    expect(new Set(seats.map(({ room, player }) => `${room.id} ${player}`)).size).toBe(1);
  });

  it('a leave that is not awaited costs the next quick join nothing', async () => {
    const lobby = as('dee');
    let connection = await lobby.quickJoin('quad', { name: 'Dee', options: { level: 3 } });
    for (let round = 0; round < 5; round++) {
      void connection.leave();
      connection = await lobby.quickJoin('quad', { name: 'Dee', options: { level: 3 } });
    }
    await lobby.renew(connection.seat);
    expect(names(await lobby.room(connection.seat.room.id))).toEqual(['Dee']);
    await connection.leave();
  });

  it('a join that is given up frees a seat that it made, and no other', async () => {
    const { room } = await as('eve').create({ game: 'quad' });
    const eve = await kept(as('eve').join(room.id, { name: 'Eve' }));
    for (const who of ['eve', 'fay']) {
      const giveUp = new AbortController();
      const reached = new Promise((resolve) => (onJoin = () => resolve(giveUp.abort(new Error('too slow')))));
      await expect(as(who).join(room.id, { name: who, signal: giveUp.signal })).rejects.toThrow('too slow');
      await reached;
    }
    onJoin = () => {};
    const gus = await kept(as('gus').join(room.id, { name: 'Gus' }));
    await expect.poll(async () => names(await as('eve').room(room.id))).toEqual(['Eve', 'Gus']);
    await expect
      .poll(() =>
        as('eve')
          .renew(eve.seat)
          .then(({ memberId }) => memberId),
      )
      .toBe(1);
    expect([eve.status, gus.seat.memberId]).toEqual(['connected', 3]);
  });

  it('playing again checks the sign-in, and that it is the same', async () => {
    const { room } = await as('hal').create({ game: 'quad' });
    const hal = await as('hal').join(room.id, { name: 'Hal' });
    await finish(hal);
    for (const auth of [undefined, 'another'])
      await expect(as(auth).playAgain(hal.seat)).rejects.toMatchObject({ code: 'unauthorized' });
    expect((await as('hal').playAgain(hal.seat)).room.id).not.toBe(room.id);
    revoked.add('hal');
    await expect(as('hal').playAgain(hal.seat)).rejects.toMatchObject({ code: 'unauthorized' });
  });
});

describe('among guests', () => {
  let server;
  let lobby;
  beforeAll(async () => {
    const filterChat = async ({ text, room }) =>
      text === 'spam' ? undefined : `${room.game}: ${text.replace('darn', '****')}`;
    server = await startTestServer({
      ...OPTIONS,
      webrtc: false,
      games: gameFolders('quad', 'doubles'),
      hooks: { filterChat },
    });
    lobby = connect(server.url);
  });
  afterAll(() => server.stop());

  it('a kick holds through a new join and a rematch, and the others are told that it was one', async () => {
    const created = await lobby.create({ game: 'quad' });
    const ann = await lobby.join(created.room.id, { name: 'Ann', creatorKey: created.creatorKey });
    const pest = connect(server.url, { guest: 'the lasting id of a pest' });
    const { seat } = await pest.join(created.room.id, { name: 'ann' });
    const left = [];
    ann.on('leave', (...args) => left.push(args));
    await lobby.kick(ann.seat, seat.memberId);
    await expect.poll(() => left).toEqual([[2, 'kicked']]);
    await expect(pest.join(created.room.id, { name: 'Other' })).rejects.toMatchObject({ code: 'kicked' });
    await finish(ann);
    const next = await lobby.playAgain(ann.seat);
    await expect(pest.join(next.room.id, { name: 'Other' })).rejects.toMatchObject({ code: 'kicked' });
    expect([seat.room.members[1].name, next.creator, next.code, (await lobby.find(created.code)).id]).toEqual([
      'ann 2',
      true,
      created.code,
      next.room.id,
    ]);
  });

  it('a quick join that leaves an option out gets its default', async () => {
    const hard = await lobby.quickReserve({ game: 'quad', name: 'A', options: { hard: 1 } });
    const plain = await lobby.quickReserve({ game: 'quad', name: 'B' });
    expect([hard.room.options.hard, plain.room.options.hard]).toEqual([1, 0]);
  });

  it("a locked room's replay is for those who played, quitters too, and for operators", async () => {
    const { room } = await lobby.create({ game: 'quad', password: 'hush' });
    const join = (name, more) => lobby.join(room.id, { name, password: 'hush', ...more });
    const [ann, quitter, watcher] = [await join('Ann'), await join('Q'), await join('W', { spectator: true })];
    await expect.poll(() => ann.state().players).toHaveLength(2);
    await quitter.leave();
    await finish(ann);
    const status = async (call, prefix = '/api') =>
      (await server.get(`${prefix}/rooms/${room.id}/replay`, call)).status;
    const statuses = await Promise.all([{}, watcher.seat, ann.seat, quitter.seat].map((call) => status(call)));
    expect([statuses, await status(admin, '/api/admin'), (await lobby.room(room.id)).replay]).toEqual([
      [403, 403, 200, 200],
      200,
      'players',
    ]);
  });

  it('a waiting room has teams, bots, ready marks and a countdown, and its bots then play', async () => {
    const created = await lobby.create({ game: 'doubles', holdStart: true, bots: 1 });
    const ann = await kept(lobby.join(created.room.id, { name: 'Ann', creatorKey: created.creatorKey }));
    const bo = await kept(lobby.join(created.room.id, { name: 'Bo' }));
    await lobby.setTeam(bo.seat, 2);
    await lobby.addBot(ann.seat, { team: 1 });
    await expect(lobby.addBot(bo.seat)).rejects.toMatchObject({ code: 'forbidden' });
    const countdowns = [];
    bo.on('countdown', (leftMs) => countdowns.push(leftMs !== undefined));
    for (const { seat } of [ann, bo]) await lobby.setReady(seat, true);
    await expect.poll(() => bo.phase).toBe('playing');
    expect([[...new Set(countdowns)], bo.roster().map(({ team, bot, ready }) => [team, bot, ready])]).toEqual([
      [true, false],
      [
        [1, true, true],
        [2, false, true],
        [2, false, true],
        [1, true, true],
      ],
    ]);
    await expect.poll(() => bo.state().players[0]?.score).toBeGreaterThan(0);

    bo.disconnect();
    await expect.poll(() => ann.roster()[2].bot).toBe(true);
    await kept(lobby.rejoin(bo.seat));
    await expect.poll(() => ann.roster()[2].bot).toBe(false);
  });

  it("a lone quick join gets bots, and a studio's hook filters the chat", async () => {
    const ann = await kept(lobby.quickJoin('doubles', { name: 'Ann' }));
    const heard = [];
    ann.on('chat', ({ text, team }) => heard.push([text, team]));
    ann.on('refused', () => heard.push('refused'));
    for (const text of ['darn it', 'spam']) ann.chat(text);
    ann.chat('go', { team: true });
    await expect.poll(() => heard).toEqual([['doubles: **** it', undefined], 'refused', ['doubles: go', true]]);
    await expect.poll(() => [ann.phase, ann.roster().filter(({ bot }) => bot).length]).toEqual(['playing', 3]);
  });
});

it("a held room's link works after it has slept, and after a restart", async () => {
  const first = await serverForTest({ webrtc: false, rejoinTimeout: 0.1, emptyTimeout: 0.1 });
  const created = await connect(first.url).create({ game: 'quad', holdStart: true });
  const ann = await connect(first.url).join(created.room.id, { name: 'Ann', creatorKey: created.creatorKey });
  ann.disconnect();
  await expect.poll(() => first.metric('roomkeep_threads', { state: 'busy' })).toBe(0);
  await first.close();

  const lobby = connect((await serverForTest({ webrtc: false, dataDir: first.options.dataDir })).url);
  expect([(await lobby.list()).rooms.length, (await lobby.stats(created.room.id)).tick]).toEqual([1, 0]);
  const bo = await kept(lobby.join((await lobby.find(created.code)).id, { name: 'Bo' }));
  const back = await kept(lobby.rejoin(ann.seat));
  await lobby.start(back.seat);
  await expect.poll(() => bo.phase).toBe('playing');
});
