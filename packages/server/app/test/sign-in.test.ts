// Each issuer is a stand-in on loopback, whose tokens have the claims that the real one documents.
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { httpServer } from '../../../../test/lobby/support.js';
import { jwtAuthenticator } from '../src/jwt.js';
import { checkSettings } from '../src/options.js';

const pairs = { old: await generateKeyPair('RS256'), next: await generateKeyPair('RS256') };
const keySet = async (kid) => JSON.stringify({ keys: [{ ...(await exportJWK(pairs[kid].publicKey)), kid }] });
const CLAIMS = { iss: 'https://studio.example', aud: 'roomkeep' };

afterEach(() => vi.restoreAllMocks());
const passMinutes = (minutes) => {
  const laterMs = Date.now() + minutes * 60_000;
  vi.spyOn(Date, 'now').mockReturnValue(laterMs);
};

async function startIssuer(answer = {}, settings = { jwtIssuer: CLAIMS.iss, jwtAudience: CLAIMS.aud }) {
  const issuer = { status: 200, headers: {}, body: await keySet('old'), calls: 0, warnings: [], ...answer };
  const jwksUrl = await httpServer((_, response) => {
    issuer.calls++;
    response.writeHead(issuer.status, issuer.headers).end(issuer.body);
  });
  const log = { warn: (text) => issuer.warnings.push(text) };
  const authenticate = await jwtAuthenticator(checkSettings({ jwksUrl, ...settings }), log);
  async function signIn(claims = CLAIMS, kid = 'old') {
    const jwt = new SignJWT({ sub: 'ada', ...claims }).setProtectedHeader({ alg: 'RS256', kid });
    const token = await jwt.setExpirationTime('1h').sign(pairs[kid].privateKey);
    return authenticate({ token }).then(
      ({ identity }) => identity,
      ({ code }) => code,
    );
  }
  return Object.assign(issuer, { signIn });
}

describe("the manual's settings", () => {
  it.each([
    ['Auth0', 'https://studio.auth0.com/', 'https://game.example', (api) => ({ aud: [api, 'userinfo'], azp: 'app' })],
    ['Firebase', 'https://securetoken.google.com/studio', 'studio', (aud) => ({ aud })],
    ['Supabase', 'https://studio.supabase.co/auth/v1', 'authenticated', (aud) => ({ aud, role: aud })],
    ['Clerk', 'https://clerk.studio.example', 'https://game.example', (azp) => ({ azp, sid: 'session' })],
    [
      'Cognito',
      'https://cognito-idp.eu-west-1.amazonaws.com/pool',
      'app',
      (id) => ({ client_id: id, token_use: 'access' }),
    ],
  ])("accept %s's tokens for this application, and for no other", async (_, iss, audience, claimsFor) => {
    const { signIn } = await startIssuer({}, { jwtIssuer: iss, jwtAudience: `second, ${audience}` });
    expect(await signIn({ iss, ...claimsFor(audience) })).toBe('ada');
    expect(await signIn({ iss, ...claimsFor('another') })).toBe('unauthorized');
    expect(await signIn({ iss })).toBe('unauthorized');
    expect(await signIn({ iss, aud: 'another', azp: audience, client_id: audience })).toBe('unauthorized');
  });
});

describe('a JWKS URL', () => {
  it('that is down leaves the last keys serving, and is asked twice a minute at most', async () => {
    const issuer = await startIssuer();
    issuer.status = 503;
    passMinutes(11);
    for (let turn = 0; turn < 3; turn++) expect(await issuer.signIn()).toBe('ada');
    expect(await issuer.signIn(CLAIMS, 'next')).toBe('unavailable');
    expect(issuer).toMatchObject({ calls: 2, warnings: [expect.stringMatching(/status 503.*last keys/)] });
  });

  it('is asked again for a new key, and a withdrawn key stops serving', async () => {
    const issuer = await startIssuer();
    issuer.body = await keySet('next');
    passMinutes(1);
    expect(await issuer.signIn(CLAIMS, 'next')).toBe('ada');
    issuer.body = await keySet('old');
    passMinutes(11);
    expect(await issuer.signIn(CLAIMS, 'next')).toBe('unauthorized');
  });

  it('whose key cannot be used gives a refusal', async () => {
    const [key] = JSON.parse(await keySet('old')).keys;
    const issuer = await startIssuer({ body: JSON.stringify({ keys: [{ ...key, n: 'AQAB' }] }) });
    expect(await issuer.signIn()).toBe('unauthorized');
  });

  it.each([
    [{ status: 301, headers: { location: '/keys' } }, /jwksUrl redirects to http:.*\/keys/],
    [{ status: 404 }, /jwksUrl answers with status 404/],
    [{ body: '{"key-1":"-----BEGIN CERTIFICATE-----"}' }, /jwksUrl does not answer with a JSON Web Key Set/],
  ])('that answers %j is named at the start', (answer, message) =>
    expect(startIssuer(answer)).rejects.toThrow(message),
  );
});
