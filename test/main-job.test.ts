import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, playWithBot } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import bot from '../apps/games/raid/bot.js';
import { SECOND } from '../apps/games/raid/figures.js';
import { createRoom, describeInBrowser, viewMounted } from './support/browser.js';
import { scaled } from './support/scale.js';
import { fromRoot, spawnServer } from './support/server.js';

const ROOMS_BESIDE = scaled(2, 10);
const BOTS_IN_EACH = scaled(2, 4);
const SECONDS_MEASURED = scaled(2, 30);
/** Without a GPU, every pixel is taken from the cores that the rooms run on. */
const SMALL = { viewport: { width: 640, height: 400 } };

describeInBrowser('the main job', (open) => {
  it('two pages and two UDP bots play one raid beside rooms of bots, and leave nothing behind', async () => {
    const server = await spawnServer({ games: [fromRoot('apps/games/raid')], emptyTimeout: 3, rateLimit: false });
    onTestFinished(() => server.stop());
    const held = async () => ({
      rooms: await server.metric('roomkeep_rooms'),
      ports: await server.metric('roomkeep_udp_ports_in_use'),
      busyThreads: await server.metric('roomkeep_threads', { state: 'busy' }),
      threads: await server.metric('roomkeep_threads'),
      roomSeries: (await server.metrics()).filter(({ labels }) => labels.room).length,
    });
    const atRest = await held();
    expect(atRest).toMatchObject({ rooms: 0, ports: 0, busyThreads: 0, roomSeries: 0 });

    const lobby = connect(server.url);
    const bots = [];
    async function addBot(roomId) {
      // Without the rules they predict nothing, which leaves the cores to the server.
      const connection = await lobby.join(roomId, { name: `Bot ${bots.length + 1}`, transport: 'udp' });
      onTestFinished(() => connection.leave());
      playWithBot(connection, bot, bots.length);
      bots.push(connection);
      return connection;
    }

    const ada = await open(server.url, SMALL);
    await ada.getByLabel('Your name').fill('Ada');
    const invitation = await createRoom(ada, 'Raid');
    const bo = await open(invitation, SMALL);
    await bo.getByLabel('Your name').fill('Bo');
    await bo.getByRole('button', { name: 'Join the room' }).click();
    await bo.getByLabel('Invitation link').waitFor();
    const rooms = (await lobby.list()).rooms;
    const witness = await addBot(rooms[0].id);
    await addBot(rooms[0].id);
    await ada.getByRole('button', { name: 'Start the match' }).click();
    await Promise.all([ada, bo].map(viewMounted));

    // What the keys do is seen from the other end: by a bot, over UDP.
    const seenOf = (name) => {
      const { players, entities } = witness.state();
      const { player } = players.find((row) => row.name === name);
      const owned = (component) =>
        entities.filter(({ owner, components }) => owner === player && components[component]);
      return { y: owned('Ship')[0]?.components.Position.y, firing: owned('Missile').length > 0 };
    };
    await ada.keyboard.down('ArrowUp');
    await bo.keyboard.down('KeyS');
    await bo.keyboard.down('Space');
    await expect.poll(() => seenOf('Ada')).toEqual({ y: expect.closeTo(20, 0), firing: false });
    await expect.poll(() => seenOf('Bo')).toEqual({ y: expect.closeTo(520, 0), firing: true });
    await ada.keyboard.down('Space');
    await expect.poll(() => seenOf('Ada').firing).toBe(true);
    // And what the bots do shows on the pages.
    for (const page of [ada, bo])
      await page
        .getByText(/^[1-9][\d,]*( +×\d)?$/)
        .first()
        .waitFor();

    for (let i = 0; i < ROOMS_BESIDE; i++) {
      const { room } = await lobby.create({ game: 'raid' });
      rooms.push(room);
      for (let seat = 0; seat < BOTS_IN_EACH; seat++) await addBot(room.id);
    }
    const byRoom = async (name) => {
      const series = (await server.metrics()).filter((series) => series.name === name);
      return rooms.map(({ id }) => series.find(({ labels }) => labels.room === id && labels.game === 'raid')?.value);
    };
    await expect.poll(() => byRoom('roomkeep_room_players')).toEqual([4, ...Array(ROOMS_BESIDE).fill(BOTS_IN_EACH)]);
    expect(await held()).toMatchObject({ rooms: rooms.length, ports: rooms.length, busyThreads: rooms.length });
    expect(new Set(rooms.map(({ udpPort }) => udpPort)).size).toBe(rooms.length);

    const before = await byRoom('roomkeep_room_ticks_total');
    const beganMs = performance.now();
    const ticksRun = async () => (await byRoom('roomkeep_room_ticks_total')).map((ticks, i) => ticks - before[i]);
    await expect
      .poll(async () => Math.min(...(await ticksRun())), { interval: 250 })
      .toBeGreaterThan(SECONDS_MEASURED * SECOND);
    // Only the long form has the machine to itself.
    const slowestRate = Math.min(...(await ticksRun())) / ((performance.now() - beganMs) / 1000);
    expect(slowestRate).toBeGreaterThan(scaled(0, SECOND - 1));
    for (const { status, stats } of bots) expect([status, stats.transport]).toEqual(['connected', 'udp']);

    for (const page of [ada, bo]) {
      await page.keyboard.press('Escape');
      await page.getByRole('link', { name: 'Leave' }).click();
    }
    await Promise.all(bots.map((connection) => connection.leave()));
    await expect.poll(held).toEqual(atRest);
    expect(await server.metric('roomkeep_rooms_ended_total', { reason: 'empty' })).toBe(rooms.length);
    for (const { udpPort } of rooms) {
      const socket = createSocket('udp4').bind(udpPort, '127.0.0.1');
      await once(socket, 'listening');
      socket.close();
    }
  });
});
