import { array, flag, int, ownerOnly, serverOnly, text } from 'roomkeep/game';
import { expect, it } from 'vitest';
import { meanTickMs, ratesBetween, sumOf } from '../src/admin/readings.js';
import { pathOfInvitation } from '../src/lobby/invitation.js';
import { columnsOf, finalStandings, headline, rank } from '../src/match/standings.js';

const number = int(0, 99);
const players = [
  { player: 1, name: 'Ada', kills: 9, score: 1, team: 1 },
  { player: 2, name: 'Bo', kills: 0, score: 5, team: 2, bot: true },
  { player: 3, name: 'Cy', kills: 0, score: 5, team: 2 },
];
const standings = (match, room = {}) =>
  finalStandings({ teams: 0, result: { match, players }, ...room }, ['Ember', 'Tide']);
const places = (fields, match = {}) =>
  rank(columnsOf(fields), standings(match))[0].rows.map(({ place, name }) => `${place} ${name}`);

it('shows the fields that everyone sees and that fit a cell', () => {
  const fields = { bestLap: number, ready: flag(), motto: text(8), hand: array(number, 3) };
  const columns = columnsOf({ ...fields, ...ownerOnly({ gold: number }), ...serverOnly({ timer: number }) });
  expect(columns.map(({ label }) => label)).toEqual(['Best lap', 'Ready', 'Motto']);
});

it('ranks the winner first, then by score or else the first number, with equals in one place', () => {
  expect(places({ kills: number, score: number })).toEqual(['1 Bo', '1 Cy', '3 Ada']);
  expect(places({ kills: number })).toEqual(['1 Ada', '2 Bo', '2 Cy']);
  expect(places({ score: number }, { winner: 1 })).toEqual(['1 Ada', '2 Bo', '2 Cy']);
});

it('words the outcome', () => {
  const outcomes = [{ winner: 1 }, { winner: 0 }, { won: 1 }, { won: 0 }, {}];
  expect(outcomes.map((match) => headline(standings(match), 1))).toEqual([
    'You win',
    'A draw',
    'Victory',
    'Defeat',
    'Match over',
  ]);
});

it('puts the winning team first, and those who left last in theirs', () => {
  const departed = [{ player: 4, name: 'Di', team: 1, reason: 'left', row: { score: 8 } }];
  const result = standings({ winningTeam: 2 }, { teams: 2, departed });
  const ranked = rank(columnsOf({ score: number }), result);
  expect(ranked.map(({ rows }) => rows.map(({ name }) => name))).toEqual([
    ['Bo', 'Cy'],
    ['Ada', 'Di'],
  ]);
  expect([headline(result, 1), headline(result, 3)]).toEqual(['Tide wins', 'Your team wins']);
  expect(headline(standings({ winningTeam: 0 }, { teams: 2 }))).toBe('A draw');
  expect(headline(standings({ winningTeam: 0, winner: 2 }))).toContain('Bo (bot)');
});

it('takes no rate from a room that is new, has moved or was restored', () => {
  const room = (id, ticks, host = 'a') => ({
    id,
    host,
    stats: { ticks, tickSeconds: ticks / 500, sentBytes: ticks * 10, receivedBytes: 0 },
  });
  const before = { atMs: 0, rooms: [room('steady', 100), room('moved', 5), room('restored', 900)] };
  const after = {
    atMs: 2000,
    rooms: [room('steady', 220), room('moved', 50, 'b'), room('restored', 3), room('new', 70)],
  };
  const total = sumOf([...ratesBetween(before, after).values()]);
  expect(total).toMatchObject({ ticksPerSecond: 60, sentPerSecond: 600 });
  expect(meanTickMs(total)).toBeCloseTo(2);
});

it.each([
  [' abc 123 ', '/join/abc%20123'],
  ['https://example.com/join/ABC123?utm=x', '/join/ABC123'],
  ['Come and play: example.com/play/join/ABC123.', '/join/ABC123'],
  ['http://example.com/rooms/a-B_9/', '/rooms/a-B_9'],
  ['http://example.com/queue/frag/ranked?utm=x#2-BCDF-GHJK', '/queue/frag/ranked#2-BCDF-GHJK'],
  ['http://example.com/rooms/join/ABC123', '/join/ABC123'],
  ['http://example.com/replays/a9?utm=x#ABC123', '/replays/a9#ABC123'],
])('takes %s, typed as a code, to %s', (typed, path) => expect(pathOfInvitation(typed)).toBe(path));
