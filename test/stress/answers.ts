// Mutants of what other programs send: an issuer's tokens and keys, a webhook's and a host's answers, a gateway's messages.
import assert from 'node:assert/strict';
import childProcess from 'node:child_process';
import { generateKeyPairSync, sign, createHmac } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import { createServer } from 'node:net';
import { Registry } from 'prom-client';
import { remoteHost } from '#server/cluster';
import { Gateways } from '#server/gateway';
import { jwtAuthenticator } from '../../packages/server/app/src/jwt.js';
import { SettingError } from '../../packages/server/app/src/options.js';
import { sendWebhook } from '../../packages/server/app/src/webhook.js';
import { OFFER } from './files.js';

const SILENT = { info() {}, warn() {} };
const SECRET = 'a secret of more than thirty-two bytes';
const CLAIMS = { sub: 'ada', iss: 'https://studio.example', aud: ['roomkeep'], nbf: 1, exp: 2 ** 33 };
const JWT_SETTINGS = { jwtIssuer: CLAIMS.iss, jwtAudience: 'roomkeep' };

const httpAnswer = (status, body) =>
  Buffer.concat([
    Buffer.from(`HTTP/1.1 ${status} X\r\nconnection: close\r\ncontent-length: ${body.length}\r\n\r\n`),
    body,
  ]);

/** Runs `work` beside a server on loopback, which answers every request with the bytes in its `answer`, and hangs up. */
async function withServer(work) {
  const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(server.answer)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await work(server, `http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close();
  }
}

let pairs;
const keyPairs = () =>
  (pairs ??= {
    RS256: generateKeyPairSync('rsa', { modulusLength: 2048 }),
    ES256: generateKeyPairSync('ec', { namedCurve: 'P-256' }),
    EdDSA: generateKeyPairSync('ed25519'),
  });

const keySet = () => ({
  keys: Object.entries(keyPairs()).map(([alg, { publicKey }]) => {
    return { ...publicKey.export({ format: 'jwk' }), alg, kid: alg, use: 'sig', key_ops: ['verify'] };
  }),
});

const base64 = (bytes) => Buffer.from(bytes).toString('base64url');
const encoded = (value) => base64(JSON.stringify(value));

function signed(alg, header, claims) {
  const text = `${header}.${claims}`;
  if (alg === 'HS256') return `${text}.${createHmac('sha256', SECRET).update(text).digest('base64url')}`;
  const key = { key: keyPairs()[alg].privateKey, dsaEncoding: 'ieee-p1363' };
  return `${text}.${base64(sign(alg === 'EdDSA' ? null : 'sha256', Buffer.from(text), key))}`;
}

/** The identity, or undefined after a refusal with one of these codes. Any other error would be a 500. */
const signIn = (authenticate, token, codes) =>
  authenticate({ token }).then(
    ({ identity }) => identity,
    (error) => assert(error.name === 'ApiError' && codes.includes(error.code), `${token} gives ${error}`),
  );

export function fuzzTokens(chance) {
  return withServer(async (server, jwksUrl) => {
    const alg = chance.pick(['HS256', 'RS256', 'ES256', 'EdDSA']);
    server.answer = httpAnswer(200, Buffer.from(JSON.stringify(keySet())));
    const source = alg === 'HS256' ? { jwtSecret: SECRET } : { jwksUrl };
    const authenticate = await jwtAuthenticator({ ...JWT_SETTINGS, ...source }, SILENT);
    const header = { alg, kid: alg, typ: 'JWT', crit: ['b64'], b64: true };
    const honest = signed(alg, encoded(header), encoded(CLAIMS));
    const identityOf = (token) => signIn(authenticate, token, ['unauthorized']);
    assert.equal(await identityOf(honest), 'ada');

    for (let count = 0; count < 100; count++) {
      const parts = honest.split('.');
      const index = chance.below(3);
      parts[index] = base64(
        index < 2 ? chance.mutateJsonText([header, CLAIMS][index]) : chance.mutate(Buffer.from(parts[2], 'base64url')),
      );
      const forged = chance.oneIn(4) ? Buffer.from(chance.mutate(Buffer.from(honest))).toString() : parts.join('.');
      const isUnchanged = forged.startsWith(honest.slice(0, honest.lastIndexOf('.') + 1));
      assert([undefined, isUnchanged && 'ada'].includes(await identityOf(forged)), `${forged} is let in`);

      // As from an issuer that signs nonsense.
      const token = signed(alg, parts[0], parts[1]);
      const identity = await identityOf(token);
      if (identity === undefined) continue;
      const { sub, iss, aud, exp } = JSON.parse(Buffer.from(parts[1], 'base64url').toString());
      const isSound = iss === CLAIMS.iss && [aud].flat().includes('roomkeep') && exp > Date.now() / 1000;
      assert(isSound && identity === sub && typeof sub === 'string' && sub !== '', `${token} is let in`);
    }
    return 200;
  });
}

export function fuzzKeySets(chance) {
  return withServer(async (server, jwksUrl) => {
    for (let count = 0; count < 10; count++) {
      server.answer = httpAnswer(200, chance.mutateJsonText(keySet()));
      const authenticate = await jwtAuthenticator({ ...JWT_SETTINGS, jwksUrl }, SILENT).catch((error) =>
        assert(error instanceof SettingError, error),
      );
      for (const alg of authenticate ? Object.keys(keyPairs()) : []) {
        const token = signed(alg, encoded({ alg, kid: chance.pick([alg, undefined]) }), encoded(CLAIMS));
        const forged = token.split('.').with(1, encoded({ ...CLAIMS, sub: 'eve' }));
        assert([undefined, 'ada'].includes(await signIn(authenticate, token, ['unauthorized', 'unavailable'])));
        assert.equal(await signIn(authenticate, forged.join('.'), ['unauthorized', 'unavailable']), undefined);
      }
    }
    return 10;
  });
}

/** Nothing but a 2xx counts as a receipt, and every failure says that it is the webhook's. */
export function fuzzWebhookAnswers(chance) {
  return withServer(async (server, url) => {
    for (let count = 0; count < 20; count++) {
      server.answer = chance.mutate(httpAnswer(chance.pick([200, 204, 302, 410, 500]), Buffer.from('{}')));
      const text = Buffer.from(server.answer).toString('latin1');
      await sendWebhook(url, 'whsec_AAAA', { id: 'result_1', type: 'room.ended', data: {} }).then(
        () => assert.match(text, /^\s*\S+ +2\d\d/),
        (error) => assert.match(error.message, /^The webhook (could not be reached: .|answered with status)/),
      );
    }
    return 20;
  });
}

/** A call gives a value only after a 200, and otherwise one of the three errors that its callers act on. */
export function fuzzHostAnswers(chance) {
  const answers = [
    [200, { value: { tickets: ['a'], publicHost: 'b' } }],
    [422, { error: { code: 'room_full', message: 'This room is full.' } }],
    [421, {}],
  ];
  return withServer(async (server, url) => {
    const host = remoteHost({ id: 'host', url, secret: 'hush' });
    for (let count = 0; count < 20; count++) {
      const [status, body] = chance.pick(answers);
      server.answer = chance.oneIn(2)
        ? httpAnswer(status, chance.mutateJsonText(body))
        : chance.mutate(httpAnswer(status, Buffer.from(JSON.stringify(body))));
      const text = Buffer.from(server.answer).toString('latin1');
      const seat = { roomId: 'room', tokenHash: 'hash' };
      await (chance.oneIn(4) ? host.attachRelay(seat, {}) : host.room(seat)).then(
        () => assert.match(text, /^\s*\S+ +200/),
        (error) => assert(['ApiError', 'NotOwnerError', 'HostUnreachableError'].includes(error.name), error),
      );
    }
    return 20;
  });
}

/** With a stand-in for the process. No message throws in the server, and no offer outlives the process. */
export async function fuzzGatewayMessages(chance) {
  const child = Object.assign(new EventEmitter(), {
    send: ({ type, peerId }) => type === 'offer' && peerIds.push(peerId),
    kill: () => queueMicrotask(() => child.emit('close', null, 'SIGKILL')),
  });
  const [peerIds, { fork }] = [[], childProcess];
  const gateways = new Gateways({ limitAddresses: false, registry: new Registry(), log: SILENT });
  childProcess.fork = () => child;
  syncBuiltinESMExports();
  const started = gateways.start({ ports: { first: 1, last: 1 }, publicHost: '127.0.0.1' });
  childProcess.fork = fork;
  syncBuiltinESMExports();

  let [count, unanswered, isRunning] = [0, 0, true];
  child.once('close', () => (isRunning = false));
  try {
    child.emit('message', { type: 'listening', port: 1 });
    await started;
    for (; count < 100 && isRunning; count++) {
      const offer = { sdp: OFFER, seatKey: `${chance.below(4)}`, addressKey: 'a' };
      const settled = () => unanswered--;
      unanswered++;
      void gateways.answer(offer, { host: '127.0.0.1', port: 2 }).then(settled, settled);
      const peerId = peerIds.at(-1 - chance.below(3));
      const honest = chance.weighted([
        [1, { type: 'failed', problem: 'UDP port 1 is in use', permanent: false }],
        [4, { type: 'listening', port: 1 }],
        [8, { type: 'answer', peerId, sdp: OFFER }],
        [8, { type: 'opened', peerId }],
        [8, { type: 'closed', peerId, reason: 'junk' }],
        [8, { type: 'report', packets: { toRoom: 1, toClient: 2, dropped: 3 }, utilization: 0.1 }],
      ]);
      child.emit('message', chance.mutateJson(honest));
      await new Promise(setImmediate);
    }
  } finally {
    await gateways.stop();
  }
  await new Promise(setImmediate);
  assert.equal(unanswered, 0, 'an offer is never answered');
  return count;
}
