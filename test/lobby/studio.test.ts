import { createHmac, randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { ApiError } from 'roomkeep/server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sendWebhook } from '../../packages/server/app/src/webhook.js';
import { scaled } from '../support/scale.js';
import { spawnServer } from '../support/server.js';
import { admin, close, create, gameFolders, httpServer, join, OPTIONS, serverForTest, times } from './support.js';

const jwtSecret = 'a secret of at least thirty-two bytes';
const AUDIENCE = { jwtIssuer: 'https://studio.example', jwtAudience: 'roomkeep' };
const claimsOf = (sub) => ({ sub, iss: AUDIENCE.jwtIssuer, aud: AUDIENCE.jwtAudience, exp: Date.now() / 1000 + 3600 });
const sign = (claims, key = Buffer.from(jwtSecret), alg = 'HS256') =>
  new SignJWT(claims).setProtectedHeader({ alg }).sign(key);
const as = async (sub) => ({ token: await sign(claimsOf(sub)) });

describe('JWTs', () => {
  it('are needed, and checked, for every create and join', async () => {
    const server = await serverForTest({ jwtSecret, ...AUDIENCE });
    const { path } = await create(server, {}, await as('ada'));
    const bad = [
      undefined,
      'junk',
      new UnsecuredJWT(claimsOf('ada')).encode(),
      await sign(claimsOf('ada'), randomBytes(32)),
      ...(await Promise.all(
        [{ iss: 'x' }, { aud: 'x' }, { exp: 1 }, { exp: undefined }, { sub: undefined }].map((fault) =>
          sign({ ...claimsOf('ada'), ...fault }),
        ),
      )),
    ];
    for (const token of bad) {
      expect((await server.post('/api/rooms', { game: 'quad' }, { token })).code).toBe('unauthorized');
      expect((await server.post(`${path}/join`, { name: 'Ada' }, { token })).code).toBe('unauthorized');
      expect((await server.post('/api/quick-join', { game: 'quad', name: 'Ada' }, { token })).code).toBe(
        'unauthorized',
      );
    }
  });

  it('give an identity one seat, in a party too', async () => {
    const server = await serverForTest({ jwtSecret, ...AUDIENCE });
    const [ada, bo] = [await as('ada'), await as('bo')];
    const created = await create(server, {}, ada);
    await times(5, () => join(server, created, {}, ada));
    const identitiesIn = async ({ room }) =>
      (await server.get(`/api/admin/rooms/${room.id}`, admin)).body.members.map(({ identity }) => identity);
    expect(await identitiesIn(created)).toEqual(['ada']);

    const withFriend = (auth) =>
      server.post('/api/quick-join', { game: 'quad', name: 'Ada', party: [{ name: 'Bo', auth }] }, ada);
    expect((await withFriend(undefined)).code).toBe('unauthorized');
    expect((await withFriend(ada.token)).code).toBe('bad_request');
    expect(await identitiesIn((await withFriend(bo.token)).body)).toEqual(['ada', 'bo']);
  });

  it('are checked against a JWKS URL, whose failure is not blamed on the player', async () => {
    const { publicKey, privateKey } = await generateKeyPair('ES256');
    const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
    let status = 500;
    const jwksUrl = await httpServer((_, response) => response.writeHead(status).end(keys));
    const server = await serverForTest({ jwksUrl, ...AUDIENCE });
    const token = await sign(claimsOf('ada'), privateKey, 'ES256');

    expect((await server.post('/api/rooms', { game: 'quad' }, { token })).code).toBe('unavailable');
    status = 200;
    await create(server, {}, { token });
    expect((await server.post('/api/rooms', { game: 'quad' }, await as('ada'))).code).toBe('unauthorized');
  });

  it('that name no key are checked against each, as during a rotation', async () => {
    const [old, next, strangers] = await times(3, () => generateKeyPair('ES256'));
    const keys = JSON.stringify({ keys: [await exportJWK(old.publicKey), await exportJWK(next.publicKey)] });
    const server = await serverForTest({ jwksUrl: await httpServer((_, response) => response.end(keys)), ...AUDIENCE });
    const statusWith = async ({ privateKey }, fault = {}) => {
      const token = await sign({ ...claimsOf('ada'), ...fault }, privateKey, 'ES256');
      return (await server.post('/api/rooms', { game: 'quad' }, { token })).status;
    };
    const statuses = [statusWith(old), statusWith(next), statusWith(strangers), statusWith(next, { exp: 1 })];
    expect(await Promise.all(statuses)).toEqual([201, 201, 401, 401]);
  });
});

describe('hooks', () => {
  it('refuse in their own words, hide their faults, and receive results', async () => {
    const results = [];
    const hooks = {
      authenticate: ({ headers }) => ({ identity: headers['x-user'] }),
      allowCreate: ({ options }) => options.level !== 9,
      allowJoin({ identity }) {
        if (identity === 'banned') throw new ApiError('forbidden', 'You are banned until Friday.');
        if (identity === 'unlucky') throw Object.assign(new Error('database password rejected'), { statusCode: 400 });
        return true;
      },
      onResult: (room) => void results.push(room),
    };
    const server = await serverForTest({ hooks });
    const quickJoin = (user, options) =>
      server.post('/api/quick-join', { game: 'quad', name: 'Bo', options }, { headers: { 'x-user': user } });
    const created = await create(server);

    expect((await server.post('/api/rooms', { game: 'quad', options: { level: 9 } })).code).toBe('forbidden');
    expect((await quickJoin('ada', { level: 9 })).code).toBe('forbidden');
    expect((await quickJoin('banned')).body.error.message).toBe('You are banned until Friday.');
    expect(await quickJoin('unlucky')).toMatchObject({ status: 500, text: expect.not.stringContaining('database') });
    expect(await server.metric('roomkeep_rooms')).toBe(1);

    await quickJoin('ada');
    await close(server, created);
    await expect.poll(() => results).toMatchObject([{ id: created.room.id, members: [{ identity: 'ada' }] }]);
  });

  it('clients that churn behind slow hooks never overfill a room, and no free seat is refused', async () => {
    const slowly = (answer) => sleep(Math.random() * 40, answer);
    const hooks = { authenticate: ({ token }) => slowly({ identity: token }), allowJoin: () => slowly(true) };
    const server = await serverForTest({ games: gameFolders('hands'), hooks, rateLimit: false });
    const { path } = await create(server, { game: 'hands' });

    for (let wave = 0; wave < scaled(2, 50); wave++) {
      const answers = await times(200, (n) => server.post(`${path}/join`, { name: 'P' }, { token: `user-${n}` }));
      const seats = answers.filter(({ code }) => code !== 'room_full').map(({ body }) => body);
      expect(seats.map(({ player }) => player).sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);

      // Each seat is given up and asked for again while the others do the same: one is always free for whoever asks.
      await times(8, async (lane) => {
        let seat = seats[lane];
        for (let turn = 0; turn < 10; turn++) {
          await server.post(`${path}/leave`, undefined, seat);
          seat = await join(server, { path }, {}, { token: `lane-${lane}-${turn}` });
          expect(seat.room.players).toBeLessThanOrEqual(8);
        }
        await server.post(`${path}/leave`, undefined, seat);
      });
    }
  });
});

it('names the cause when the webhook cannot be reached', async () => {
  const url = await httpServer(({ socket }) => socket.destroy());
  await expect(sendWebhook(url, 'c2VjcmV0', { id: 'result_room' })).rejects.toThrow(/reached: other side closed/);
});

it('a result reaches the webhook, signed and under one id, across a refusal and a kill', async () => {
  const key = randomBytes(32);
  const received = [];
  let status = 503;
  const webhookUrl = await httpServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request), status });
    response.writeHead(status).end();
  });
  const first = await spawnServer({ ...OPTIONS, webhookUrl, webhookSecret: `whsec_${key.toString('base64')}` });
  onTestFinished(first.stop);
  const created = await create(first, { name: 'Finale ☄' });
  await close(first, created);
  await expect.poll(() => received.length).toBeGreaterThan(0);
  await first.kill();

  status = 200;
  const second = await spawnServer(first.options);
  await expect
    .poll(() => received.at(-1).status)
    .toBe(200)
    .finally(second.stop);
  for (const { headers, body } of received) {
    const signature = createHmac('sha256', key).update(
      `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`,
    );
    expect(headers['webhook-signature']).toBe(`v1,${signature.digest('base64')}`);
    expect(headers['webhook-id']).toBe(`result_${created.room.id}`);
    expect(JSON.parse(body)).toMatchObject({ type: 'room.ended', data: { name: 'Finale ☄', endReason: 'closed' } });
  }
});
