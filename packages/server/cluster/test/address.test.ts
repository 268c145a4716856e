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
