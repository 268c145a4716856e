// However a client names an entity or a player, and however late that arrives, it means that one or none.
import { defineGame, defineSchema, entityRef, int, playerRef } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';

const link = { latencyMs: 75 };

/** There is one slot. Its mark is replaced on request, or on every other tick while `churn` is set. */
function marksRoom(extra = {}) {
  const schema = defineSchema({
    players: { min: 1, max: 3 },
    maxEntities: 1,
    match: { serial: int(0, 9999), churn: int(0, 1) },
    commands: { hit: { target: entityRef() }, give: { to: playerRef() }, replace: {}, churn: {} },
    components: { Mark: { serial: int(0, 9999) } },
    ...(extra.lockstep ? extra : { input: { target: entityRef(), friend: playerRef() } }),
  });
  const seen = { hits: [], gifts: [] };
  const rules = (w) => {
    const note = (list, value) => w === room.world && list.push(value);
    if (w.count(w.Mark) === 0) w.spawn({ Mark: { serial: ++w.match.serial } });
    else if (w.match.churn) w.despawn(1);
    for (const { type, target, to } of w.commands) {
      if (type === 'hit') note(seen.hits, target && w.Mark.serial[target]);
      if (type === 'give') note(seen.gifts, to);
      if (type === 'replace') w.despawn(1);
      if (type === 'churn') w.match.churn ^= 1;
    }
    const { target, friend } = w.input(1);
    if (target) note(seen.hits, w.Mark.serial[target]);
    if (friend) note(seen.gifts, friend);
  };
  const room = new TestRoom(defineGame(schema, { systems: [rules] }), { link });
  const [client, near] = [room.join(), room.join({ link: {} })];
  room.run(2000);
  return { room, client, near, ...seen };
}

describe('an input', () => {
  it('that is held never hits the next entity in its slot, until that one is named', () => {
    const { room, client, near, hits } = marksRoom();
    client.setInput({ target: 1 });
    room.run(500);
    near.command('replace');
    room.run(1000);
    expect(new Set(hits)).toEqual(new Set([1]));
    client.setInput({ target: 1 });
    room.run(500);
    expect(new Set(hits)).toEqual(new Set([1, 2]));
  });

  it('that is given anew for each scene hits only what that scene showed', () => {
    const { room, client, near, hits } = marksRoom();
    near.command('replace');
    for (let frame = 0; frame < 60; frame++) {
      const w = client.scene();
      client.setInput({ target: w.Mark.serial[1] === 1 ? 1 : 0 });
      room.run(16);
    }
    expect(room.world.Mark.serial[1]).toBe(2);
    expect(hits).not.toContain(2);
  });

  it('keeps its target through a move and a restore', () => {
    const { room, client, hits } = marksRoom();
    const save = room.save();
    room.run(500);
    client.setInput({ target: 1 });
    for (const upset of [() => room.restore(save), () => room.move()]) {
      upset();
      room.run(3000);
      hits.length = 0;
      room.run(100);
      expect(new Set(hits)).toEqual(new Set([1]));
    }
  });

  it("never names a seat's next occupant", () => {
    const { room, client, near, gifts } = marksRoom();
    client.setInput({ friend: near.player });
    room.run(500);
    expect(gifts).toContain(near.player);
    near.leave();
    expect(room.join({ link: {} }).player).toBe(near.player);
    gifts.length = 0;
    room.run(1000);
    expect(gifts).toEqual([]);
  });
});

describe.each([
  ['snapshots', {}],
  ['lockstep', { tickRate: 60, lockstep: { delayMs: 150 } }],
])('with %s, a command', (_, extra) => {
  it('that waited while its slot was reused 64 times names nothing', () => {
    const { room, client, near, hits } = marksRoom(extra);
    client.link.loss = 1;
    client.command('hit', { target: 1 });
    while (room.world.match.serial < 65) {
      const { serial } = room.world.match;
      near.command('replace');
      room.runUntil(() => room.world.match.serial > serial);
    }
    client.link.loss = 0;
    room.run(4000);
    expect(hits).toEqual([0]);
  });

  it('that is sent again after a restore keeps an entity from before the checkpoint', () => {
    const { room, client, hits } = marksRoom(extra);
    const save = room.save();
    room.run(500);
    client.command('hit', { target: 1 });
    room.run(500);
    room.restore(save);
    room.run(5000);
    expect(hits).toEqual([1, 1]);
  });

  it('about an entity that a restore undid does not fall to the one that is back in its slot', () => {
    const { room, client, near, hits } = marksRoom(extra);
    const save = room.save();
    near.command('replace');
    room.run(1000);
    client.command('hit', { target: 1 });
    room.run(500);
    near.leave();
    room.restore(save);
    room.run(5000);
    expect([room.world.Mark.serial[1], hits]).toEqual([1, [2, 0]]);
  });

  it("reaches the player whom it names, and never their seat's next occupant", () => {
    const { room, client, near, gifts } = marksRoom(extra);
    client.command('give', { to: near.player });
    room.run(500);
    client.link.loss = 1;
    client.command('give', { to: near.player });
    near.leave();
    room.join({ link: {} });
    room.run(500);
    client.link.loss = 0;
    room.run(2000);
    expect(gifts).toEqual([near.player, 0]);
  });
});
