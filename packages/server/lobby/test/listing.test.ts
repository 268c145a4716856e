import { expect, it } from 'vitest';
import { freeSeats } from '#core/seats';
import { seededRandom } from '#core/sim';
import { MAX_ROOMS_EXAMINED } from '../src/limits.js';
import { Listing } from '../src/listing.js';
import { RoomIndex } from '../src/room-index.js';

const roomOf = (number: number, { game = 'raid', players = 0, hidden = false, ...more } = {}) => ({
  id: `room-${number}`,
  createdAtMs: number >> 2,
  epoch: 1,
  host: 'a',
  revision: 0,
  udpPort: 1,
  state: 'playing',
  joinable: true,
  maxPlayers: 2,
  invitations: [],
  settings: { game, name: `Room ${number}.`, private: hidden, options: {} },
  members: Array.from({ length: players }, (_, seat) => ({ player: seat + 1, name: 'Ada' })),
  ...more,
});

function lobby() {
  const index = new RoomIndex();
  const looked = { rooms: 0 };
  const listing = new Listing(index, { canReach: () => ++looked.rooms > 0 });
  function everyPage(query) {
    const ids: string[] = [];
    for (let cursor; cursor !== null;) {
      const page = listing.publicRooms({ limit: 7, ...query, cursor });
      ids.push(...page.rooms.map(({ id }) => id));
      cursor = page.next;
    }
    return ids;
  }
  return { index, listing, looked, everyPage };
}

it('after any changes, each filter gives just the rooms that match it, newest first', () => {
  const { index, everyPage } = lobby();
  const random = seededRandom(1);
  const pick = (...values) => values[Math.floor(random() * values.length)];
  const latest = new Map();
  for (let revision = 0; revision < 2000; revision++) {
    const number = Math.floor(random() * 100);
    // An end is final, so it must be rare for some rooms to be left.
    const changes = {
      players: pick(0, 1, 2),
      state: pick('waiting', 'playing'),
      end: random() < 0.01 ? {} : undefined,
    };
    const fixed = { game: number % 3 ? 'raid' : 'frag', hidden: number % 7 === 0 };
    latest.set(number, index.note(roomOf(number, { revision, ...fixed, ...changes })));
  }
  const listed = [...latest.values()]
    .filter(({ end, settings }) => !end && !settings.private)
    .sort((a, b) => b.createdAtMs - a.createdAtMs || (a.id < b.id ? 1 : -1));
  for (const game of [undefined, 'frag']) {
    for (const state of [undefined, 'waiting']) {
      for (const open of [false, true]) {
        const matching = listed.filter(
          (room) =>
            room.settings.game === (game ?? room.settings.game) &&
            room.state === (state ?? room.state) &&
            (!open || freeSeats(room) > 0),
        );
        expect(matching.length).toBeGreaterThan(0);
        expect(everyPage({ game, state, open })).toEqual(matching.map(({ id }) => id));
      }
    }
  }
});

it('among 25,000 rooms a filter looks only at its own, and a search at a bounded number for each page', () => {
  const { index, listing, looked, everyPage } = lobby();
  for (let number = 0; number < 25_000; number++) index.note(roomOf(number, { players: number === 5 ? 1 : 2 }));
  expect(everyPage({ open: true })).toEqual(['room-5']);
  expect(looked.rooms).toBe(1);
  expect(listing.publicRooms({ limit: 7, search: 'room 00' }).next).not.toBeNull();
  expect(looked.rooms).toBeLessThanOrEqual(1 + MAX_ROOMS_EXAMINED);
  expect(everyPage({ search: '10000.' })).toEqual(['room-10000']);
});
