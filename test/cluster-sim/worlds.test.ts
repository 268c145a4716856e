// Rooms with a key, and what players bring to them, in a simulated cluster.
import { expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { NoCapacityError } from '#server/runtime';
import { fromRoot } from '../support/server.js';
import { runStory } from './story.js';

const built = await buildGame(fromRoot('test/lobby/games/vault'));

const authenticate = ({ token }) => ({ identity: token });
const simulate = (options, story) =>
  runStory(built, { lobbies: 2, ...options, hooks: { authenticate, ...options.hooks } }, story);

const reserve = (lobby, key = 'north') => lobby.quickReserve({ game: 'vault', name: 'A', key });

/** A host reserves a thread just after it has claimed a new room. */
function afterFirstClaim({ hosts }, mishap) {
  let hasHappened = false;
  for (const process of hosts) {
    const reserveThread = process.manager.reserve.bind(process.manager);
    process.manager.reserve = async (match) => {
      if (!hasHappened) {
        hasHappened = true;
        await mishap(process);
      }
      return reserveThread(match);
    };
  }
}

it('a key is free at once after a create that failed', async () => {
  await simulate({}, async (cluster, lobbyOf) => {
    afterFirstClaim(cluster, () => Promise.reject(new NoCapacityError('No port is free')));
    await expect(reserve(lobbyOf('ann'))).rejects.toMatchObject({ code: 'no_capacity' });
    const startMs = cluster.timeline.nowMs;
    const seats = await Promise.all(['ann', 'bo', 'cy'].map((name) => reserve(lobbyOf(name))));
    expect(new Set(seats.map(({ room }) => room.id)).size).toBe(1);
    expect(cluster.timeline.nowMs - startMs).toBeLessThan(2000);
  });
});

it.each([1, 2])(
  'a key has one room after a create that was given up on and ended late, with %i hosts',
  async (hosts) => {
    await simulate({ hosts }, async (cluster, lobbyOf) => {
      afterFirstClaim(cluster, (process) => process.sleep(14_000));
      const asking = ['ann', 'bo', 'cy'].map(async (name, place) => {
        await cluster.timeline.sleep(place * 6000);
        return reserve(lobbyOf(name)).catch(() => undefined);
      });
      const late = (await Promise.all(asking)).at(-1);
      await cluster.timeline.sleep(3000);
      expect((await reserve(lobbyOf('di'))).room).toMatchObject({ id: late.room.id });
      expect(cluster.hosts.filter(({ manager }) => manager.runs(late.room.id))).toHaveLength(1);
    });
  },
);

/** A back end that keeps Ann's coins. `delaysMs` holds up the answers of its next loads. */
function bank() {
  const state = { coins: 10, isDown: false, delaysMs: [], sleep: undefined };
  async function loadPlayer() {
    const { coins } = state;
    await state.sleep(state.delaysMs.shift() ?? 0);
    return { coins };
  }
  async function onReport({ identity, values }) {
    if (state.isDown) throw new Error('down');
    if (identity === 'ann') state.coins = values.coins;
  }
  const run = (options, story) =>
    simulate({ ...options, hooks: { loadPlayer }, hostOptions: { onReport } }, (cluster, lobbyOf) => {
      const sleep = (state.sleep = (ms) => cluster.timeline.sleep(ms));
      async function enter(key, name = 'ann') {
        const connection = await lobbyOf(name).quickJoin('vault', { name, key });
        await sleep(500);
        return connection;
      }
      return story({ cluster, sleep, enter });
    });
  return { state, run };
}
const purse = (connection) => connection.state().players.find(({ player }) => player === connection.player).coins;

it('a player who joins a second world leaves the first, and brings what they had there', async () => {
  await bank().run({}, async ({ enter, sleep }) => {
    const north = await enter('north');
    north.command('earn', { times: 2 });
    await sleep(200);
    const south = await enter('south');
    expect([north.closeReason, purse(south)]).toEqual(['replaced', 12]);
  });
});

it('a player has one seat even if a failover undoes their leave of the first world', async () => {
  await bank().run({ hosts: 3 }, async ({ cluster, enter, sleep }) => {
    await enter('south', 'keeper');
    const north = await enter('north');
    const owner = cluster.hosts.find(({ manager }) => manager.runs(north.seat.room.id));
    cluster.network.cuts.add((from, to) => from === owner && to === cluster.redis.process);
    await north.leave();
    const entering = enter('south');
    await sleep(1200);
    owner.kill();
    await entering;
    const { record } = await cluster.redis.store.read(north.seat.room.id);
    expect([record.epoch, record.members]).toEqual([2, []]);
  });
});

it('a player keeps their seat if the second world is full', async () => {
  await bank().run({}, async ({ enter }) => {
    for (const name of ['a', 'b', 'c', 'd']) await enter('south', name);
    const north = await enter('north');
    await expect(enter('south')).rejects.toMatchObject({ code: 'room_full' });
    expect(north.status).toBe('connected');
  });
});

it.each([1, 2, 3, 4, 5])('joins of several worlds at once leave a player one seat, with seed %i', async (seed) => {
  await bank().run({ hosts: 2, seed }, async ({ enter, sleep }) => {
    const keys = ['north', 'south', 'east'];
    for (const key of keys) await enter(key, `keeper of ${key}`);
    const outcomes = await Promise.allSettled(keys.map((key) => enter(key)));
    await sleep(2000);
    expect(outcomes.filter(({ value }) => value?.status === 'connected')).toHaveLength(1);
  });
});

it.each(['north', 'south'])('a slow load brings no coins from before another tab played in the %s', async (key) => {
  const { state, run } = bank();
  await run({}, async ({ enter, sleep }) => {
    state.delaysMs.push(4000);
    const slow = enter('north').then(purse, ({ code }) => code);
    await sleep(1000);
    const quick = await enter(key);
    quick.command('earn', { times: 2 });
    await sleep(200);
    await quick.leave();
    expect(await slow).toBe(key === 'north' ? 'unavailable' : 'seat_expired');
  });
});

it('a quick join that must wait for reports is `unavailable`, and opens no room after room', async () => {
  const { state, run } = bank();
  await run({}, async ({ cluster, enter }) => {
    const north = await enter('north');
    state.isDown = true;
    await north.leave();
    await expect(enter(undefined)).rejects.toMatchObject({ code: 'unavailable' });
    expect(cluster.lobbies[0].lobby.listing.publicRooms({ limit: 200 }).rooms.length).toBeLessThan(2);
  });
});
