// Ratings outlive every release. Never change the stored forms below: a new format gets a migration, and forms of its own.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ratedIdOf, ratingTableOf } from '#server/cluster';
import { describeWith } from '../../../../test/support/programs.js';
import { startRedis } from '../../../../test/support/redis.js';
import { ended, keepAll, open, room, SETTINGS, tempFolder } from './support.js';

const ADA = 'identity:tfyF5VdV-eDQMKEKtEKbaylEhV-aDWAHf-gyvsvEHXI';
const VERSION_2 = {
  file: `
{"version":2,"table":"[\\"duel\\",\\"ranked\\"]","rows":{"${ADA}":{"name":"Ada","skill":2,"certainty":0.25,"matches":3}}}
{"version":2,"room":"gone","table":"[\\"duel\\",\\"ranked\\"]","rows":{"${ADA}":{"skill":0.5,"certainty":0.25,"name":"Ada","matches":1},"guest:b0":{"skill":-1,"certainty":0.125,"name":"Bo","matches":1}}}
{"version":2,"room":"torn","table":"[\\"duel`,
  redis: [
    [
      'HSET',
      'roomkeep:ratings:["duel","ranked"]',
      ADA,
      '{"version":2,"name":"Ada","skill":2.5,"certainty":0.5,"matches":4}',
    ],
    [
      'HSET',
      'roomkeep:ratings:["duel","ranked"]',
      'guest:b0',
      '{"version":2,"name":"Bo","skill":-1,"certainty":0.125,"matches":1}',
    ],
    ['ZADD', 'roomkeep:ranking:["duel","ranked"]', 2.5, ADA, -1, 'guest:b0'],
  ],
};

async function opensAndGoesOn(location) {
  const table = ratingTableOf('duel', 'ranked');
  const people = [{ identity: 'ada@example.com' }, { guest: 'b0' }];
  const rowsIn = (directory) => Promise.all(people.map((person) => directory.store.rating(table, ratedIdOf(person))));
  const directory = await open(location);
  const before = await rowsIn(directory);
  expect(before).toMatchObject([
    { name: 'Ada', skill: 2.5, certainty: 0.5, matches: 4 },
    { name: 'Bo', skill: -1, certainty: 0.125, matches: 1 },
  ]);
  expect(await directory.store.bestRated(table, 0, 10)).toEqual(before);

  const members = people.map((person, index) => {
    const { name, skill, certainty } = before[index];
    const flags = { ready: true, bot: false, hasKey: false, creator: false, entered: true, tokens: [] };
    return { ...person, ...flags, id: index + 1, player: index + 1, team: 0, name, standing: { skill, certainty } };
  });
  const settings = { ...SETTINGS, game: 'duel', queue: { name: 'ranked', rated: true } };
  const result = { match: { winner: 2 }, players: [{ player: 1 }, { player: 2 }] };
  const upset = ended(room('upset', { settings, teams: 0, members, departed: [] }), { result });
  await directory.writeRoom(upset);
  await directory.writeRoom(upset);
  await directory.prune({ ...keepAll, maxRooms: 0 });
  await directory.close();

  const reopened = await open(location);
  const [ada, bo] = await rowsIn(reopened);
  expect([await reopened.room('upset'), ada.matches, bo.matches]).toEqual([undefined, 5, 2]);
  expect([ada.skill < 2.5, bo.skill > -1]).toEqual([true, true]);
}

describe('ratings of version 2 in a folder', () => {
  it('open, take a match once, and outlive its result and a restart', () => {
    const dataDir = tempFolder();
    writeFileSync(join(dataDir, 'ratings.jsonl'), VERSION_2.file);
    return opensAndGoesOn({ dataDir });
  });

  it('are refused by the number of a line that is wrong, and stay as they are', async () => {
    const dataDir = tempFolder();
    const [path, text] = [join(dataDir, 'ratings.jsonl'), VERSION_2.file.replace('"skill":-1', '"skil":-1')];
    writeFileSync(path, text);
    await expect(open({ dataDir })).rejects.toThrow(`Line 3 of ${path} is damaged`);
    expect(readFileSync(path, 'utf8')).toBe(text);
  });
});

describeWith('redis-server', 'ratings of version 2 in Redis', (program) => {
  it('open, take a match once, and outlive its result and a restart', async () => {
    const { url, stop } = await startRedis(program);
    onTestFinished(stop);
    const redis = new Redis(url);
    for (const [command, ...args] of VERSION_2.redis) await redis.call(command, ...args);
    redis.disconnect();
    await opensAndGoesOn({ redisUrl: url });
  });
});
