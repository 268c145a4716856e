import { expect, it } from 'vitest';
import { readAddress } from '../src/directory/redis/address.js';

const named = { servername: 'db' };

it.each([
  ['db:6379', 'redis://db:6379', undefined],
  ['redis://ops:p%40ss@db/3', 'redis://ops:p%40ss@db/3', undefined],
  ['valkey://db?family=6', 'redis://db?family=6', undefined],
  ['REDISS://:Pw@db', 'rediss://:Pw@db', named],
  ['valkeys://:pw@db:6380/', 'rediss://:pw@db:6380/', named],
  ['rediss://[::1]', 'rediss://[::1]', {}],
  ['/run/my redis.sock?password=pw', '/run/my redis.sock?password=pw', undefined],
  ['unix:///run/redis.sock', '/run/redis.sock', undefined],
])('reads %s', (given, url, tls) => {
  expect(readAddress(given)).toEqual({ url, tls });
});

it('reads the address of Sentinels', () => {
  expect(readAddress('redis+sentinel://:p%40ss@one,[::1]:5000/main/2?sentinelPassword=other')).toEqual({
    sentinels: [
      { host: 'one', port: 26379 },
      { host: '::1', port: 5000 },
    ],
    name: 'main',
    db: 2,
    password: 'p@ss',
    sentinelPassword: 'other',
  });
  for (const given of ['redis+sentinel://:hush@one', 'redis+sentinel://:p@hush@one/main']) {
    expect(() => readAddress(given)).toThrow(/^--redis is not(?!.*hush)/);
  }
});

it.each([
  'tls://:hush@db',
  '//:hush@db',
  'redis://:p@hush/word@db',
  'redis://:p@hush#word@db',
  'redis://:p@hush?word@db',
  'redis://:hush/word@db',
  'redis://:hush100%@db',
  './hush.sock',
])('refuses %s without quoting it', (given) => {
  expect(() => readAddress(given)).toThrow(/^--redis is neither(?!.*hush)/);
});
