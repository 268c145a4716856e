import { defineGame, defineSchema, entityRef, int, press } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { MAX_WAITING_COMMANDS } from '../src/limits.js';
import { churnGame } from './churn.js';

const AWFUL = { latencyMs: 60, jitterMs: 80, loss: 0.3, duplicates: 0.1 };

function playing(game, settings) {
  const room = new TestRoom(game, settings);
  const client = room.join();
  room.runUntil(() => client.phase === 'playing' && client.stats.snapshots > 5);
  return { room, client };
}

describe('input', () => {
  it.each([
    [60, 60],
    [200, 50],
    [60, 25],
    [2, 2],
  ])('each press lasts one tick and keeps its aim, whatever is lost, at %i Hz sent at %i', (tickRate, sendRate) => {
    const aims = [];
    const schema = defineSchema({
      players: { min: 1, max: 1 },
      maxEntities: 1,
      tickRate,
      sendRate,
      input: { aim: int(0, 999), fire: press() },
      components: {},
    });
    const note = (w) => w.input(1).fire && aims.push(w.input(1).aim);
    const { room, client } = playing(defineGame(schema, { systems: [note] }), { link: AWFUL });
    for (let aim = 0; aim < 100; aim++) {
      client.link.loss = aim % 40 > 34 && tickRate > 2 ? 1 : 0.3;
      client.setInput({ aim, fire: true });
      client.setInput({ aim: 999 });
      room.run(Math.max(70, 1000 / tickRate));
    }
    room.run(5000);
    expect(aims).toEqual(Array.from({ length: 100 }, (_, aim) => aim));
  });

  it('a press that is held counts once', () => {
    const { room, client } = playing(churnGame);
    for (let frame = 0; frame < 30; frame++) {
      client.setInput({ jump: true });
      room.run(16);
    }
    expect(room.world.player.jumps[1]).toBe(1);
  });

  it('comes to rest when a player falls silent', () => {
    const { room, client } = playing(churnGame);
    client.setInput({ steer: 1 });
    room.runUntil(() => room.world.input(1).steer === 1);
    client.link.loss = 1;
    room.run(300);
    expect(room.world.input(1).steer).toBe(1);
    room.run(500);
    expect(room.world.input(1).steer).toBe(0);
  });

  it.each([
    ['a slower route', (client) => (client.link.latencyMs = 200)],
    ['a faster route', (client) => (client.link.latencyMs = 5)],
  ])('is on time again after %s', (_, change) => {
    const { room, client } = playing(churnGame, { link: { latencyMs: 90 } });
    room.run(2000);
    change(client);
    room.run(5000);
    const { inputsMissed } = room.counters;
    room.run(2000);
    expect(room.counters.inputsMissed).toBe(inputsMissed);
    expect(client.stats.inputSlackTicks).toBeCloseTo(2, 0);
  });

  it('names a slip where it is made', () => {
    const { client } = playing(churnGame);
    expect(() => client.setInput({ stear: 1 })).toThrow('no input "stear"; it has steer, jump');
    expect(() => client.setInput({ steer: NaN })).toThrow('"steer" must be a number');
    expect(() => client.command('shout')).toThrow('no command "shout"; it has say');
    expect(() => client.command('say', { count: -1 })).toThrow('say.count must be from 0 to 1000000, not -1');
  });
});

describe('commands', () => {
  it('apply in order and once each, across rejoins, moves and restores', () => {
    for (let seed = 1; seed <= 3; seed++) {
      const { room, client } = playing(churnGame, { seed, link: AWFUL, options: { crowd: 1 } });
      let save;
      for (let count = 0; count < 600; count++) {
        client.command('say', { count });
        room.run(40);
        if (count % 200 === 20) client.rejoin();
        if (count % 200 === 70) room.move();
        if (count % 200 === 130) save = room.save();
        if (count % 200 === 150) room.restore(save);
      }
      room.runUntil(() => room.world.player.said[1] === 600 || room.end !== undefined);
      expect(room.end).toBeUndefined();
    }
  });

  it('wait for the start, and are refused past their limit', () => {
    const room = new TestRoom(churnGame, { holdStart: true });
    const client = room.join();
    for (let count = 0; count < MAX_WAITING_COMMANDS; count++) client.command('say', { count });
    expect(() => client.command('say', { count: 0 })).toThrow('1024 commands are already waiting');
    room.run(2000);
    room.start();
    room.runUntil(() => room.world.player.said[1] === MAX_WAITING_COMMANDS);
  });

  it('lose a reference to an entity whose number is reused on the way', () => {
    const targets = [];
    const schema = defineSchema({
      players: { min: 1, max: 1 },
      maxEntities: 2,
      commands: { hit: { target: entityRef() } },
      components: { Duck: {} },
    });
    const game = defineGame(schema, {
      systems: [
        (w) => targets.push(...w.commands.map(({ target }) => target)),
        (w) => w.count(w.Duck) < 2 && w.spawn({ Duck: {} }),
      ],
    });
    const { room, client } = playing(game, { link: { latencyMs: 100 } });
    room.world.despawn(1);
    client.command('hit', { target: 1 });
    client.command('hit', { target: 2 });
    room.run(1000);
    expect(room.world.count(room.world.Duck)).toBe(2);
    expect(targets).toEqual([0, 2]);
  });
});

it('reliable events arrive once and in order', () => {
  const room = new TestRoom(churnGame, { link: AWFUL, options: { calmAt: 701 } });
  const ticks = [];
  room.join().on('event', (_, { tick }) => ticks.push(tick));
  room.run(20_000);
  expect(ticks).toEqual(Array.from({ length: 100 }, (_, index) => 7 * (index + 1)));
});
