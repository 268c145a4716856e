import { expect, it } from 'vitest';
import { RoomSeries } from '../src/room-series.js';

function host(rooms: number, hostCount: number) {
  const all = Array.from({ length: rooms }, (_, index) => {
    const sharedCounters = { ticks: 100, tickSeconds: 1 + index / 1000, players: 4 };
    return { id: `room ${index}`, game: { id: 'raid' }, sharedCounters, stats: () => sharedCounters };
  });
  const series = new RoomSeries(() => hostCount);
  const read = (figure: 'ticks' | 'players') =>
    Object.fromEntries(
      series.samples(all, figure, figure === 'ticks').map(({ labels, value }) => [labels.room, value]),
    );
  return { all, read };
}

it('every room of a small cluster has its own series', () => {
  expect(Object.keys(host(100, 3).read('players'))).toHaveLength(100);
});

it('a large cluster names its busiest rooms, and the sums stay right', () => {
  const { read } = host(100, 250);
  const expected = { 'room 96': 4, 'room 97': 4, 'room 98': 4, 'room 99': 4, others: 384 };
  expect([read('players'), read('players')]).toEqual([expected, expected]);
});

it('a name passes only to a room that is far busier, and the counter of the others never falls', () => {
  const { all, read } = host(10, 500);
  expect(read('ticks')).toEqual({ 'room 8': 100, 'room 9': 100, others: 800 });
  all[0].sharedCounters.tickSeconds = 1.5;
  expect(read('ticks')).not.toHaveProperty('room 0');
  all[0].sharedCounters.tickSeconds = 5;
  all.splice(1, 1);
  for (const { sharedCounters } of all) sharedCounters.ticks += 10;
  expect(read('ticks')).toEqual({ 'room 0': 110, 'room 9': 110, others: 870 });
});
