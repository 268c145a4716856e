import {
  defineGame,
  defineSchema,
  entityRef,
  int,
  ownerOnly,
  predicted,
  predictedByAll,
  press,
  teamOnly,
} from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import { scaled } from '../../../../test/support/scale.js';
import { BALL, ballGame, ballSchema, TOUCH_DISTANCE } from './ball.js';

const link = { latencyMs: 60, loss: 0.05 };
const FRAME_MS = 1000 / 60;

function settled(game = ballGame, seed = 1) {
  const room = new TestRoom(game, { link, seed });
  const [client, rival] = [room.join(), room.join()];
  const frame = () => {
    room.run(FRAME_MS);
    return client.scene();
  };
  for (let count = 0; count < 200; count++) frame();
  return { room, client, rival, frame };
}

const carOf = (w, player) => [...w.query(w.Car)].find((car) => w.owner(car) === player);
const distance = (w, a, b) => Math.hypot(w.Body.x[a] - w.Body.x[b], w.Body.y[a] - w.Body.y[b]);

/** Steers at the ball, as it is on that player's own screen. */
function chase(seat) {
  const w = seat.scene();
  const toward = (axis) => Math.sign(Math.trunc(2 * (w.Body[axis][BALL] - w.Body[axis][carOf(w, seat.player)])));
  seat.setInput({ dx: toward('x'), dy: toward('y') });
}

describe('at a 120 ms round trip with 5% loss, a ball that everyone predicts', () => {
  it("answers one's own kick in the next scene", () => {
    const { client } = settled();
    client.setInput({ kick: true });
    expect(client.scene().Body.vx[BALL]).toBeGreaterThan(13);
  });

  it("bounces off one's own car before that sinks in, and needs no correction", () => {
    const { client, frame } = settled();
    client.setInput({ dx: 1 });
    const distances = Array.from({ length: 60 }, () => distance(frame(), BALL, carOf(client.scene(), 1)));
    // A car covers 0.17 m in a tick at most.
    expect(Math.min(...distances)).toBeGreaterThan(TOUCH_DISTANCE - 0.17);
    expect(client.scene().Body.x[BALL]).toBeGreaterThan(5);
    expect(client.stats.corrections).toBe(0);
  });

  it('costs a device that draws seldom a fraction of the steps', () => {
    const stepsASecond = (framesASecond) => {
      let steps = 0;
      const { rules } = ballGame;
      const game = defineGame(ballSchema, { ...rules, systems: [predicted(() => void steps++), ...rules.systems] });
      const { room, client, rival } = settled(game);
      rival.leave();
      steps = 0;
      for (let frame = 0; frame < framesASecond; frame++) {
        room.run(1000 / framesASecond);
        client.scene();
      }
      return steps;
    };
    expect(stepsASecond(5)).toBeLessThan(stepsASecond(60) / 2);
  });

  it("is foreseen to meet a rival's car that holds its course", () => {
    const { room, client, rival, frame } = settled();
    rival.setInput({ dy: -1 });
    for (let count = 0; count < 20; count++) frame();
    const { corrections } = client.stats;
    while (frame().Body.vy[BALL] === 0);
    expect(room.world.match.hits).toBe(0);
    for (let count = 0; count < 30; count++) frame();
    expect([room.world.match.hits, client.stats.corrections]).toEqual([1, corrections]);
  });

  it("is corrected smoothly after a rival's kick, which no prediction repeats", () => {
    const { room, client, rival, frame } = settled();
    Object.assign(room.world.Body.y, { [carOf(room.world, 2)]: 2.5 });
    for (let count = 0; count < 60; count++) frame();
    const heard = [];
    client.on('event', (_, { by }) => heard.push(by));
    rival.setInput({ kick: true });
    const ys = Array.from({ length: 60 }, () => frame().Body.y[BALL]);
    const steps = ys.slice(1).map((y, index) => ys[index] - y);
    // Unsmoothed, it would jump the 2 m that it had gone by the time the news came.
    expect(Math.max(...steps)).toBeLessThan(0.7);
    expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
    expect(heard).toEqual([2]);
  });

  it('stays predicted, and is drawn once, through a move', () => {
    const { room, client, frame } = settled();
    const key = frame().key(BALL);
    room.move();
    for (let count = 0; count < 200; count++) {
      const w = frame();
      expect([...w.query(w.Ball)].map(w.key)).toEqual([key]);
    }
    client.setInput({ kick: true });
    expect(client.scene().Body.vx[BALL]).toBeGreaterThan(13);
  });

  it('is corrected only a little when a rival who keeps steering hits it, and each hit sounds once', ({ annotate }) => {
    const corrections = [];
    let [hits, heard] = [0, 0];
    for (let seed = 1; seed <= scaled(1, 10); seed++) {
      const { room, client, rival, frame } = settled(ballGame, seed);
      room.world.despawn(carOf(room.world, 1));
      room.world.Body.x[BALL] = seed / 2;
      room.run(500);
      client.on('event', () => heard++);
      const { smoothing } = client.sync.predictor;
      const absorb = smoothing.absorb.bind(smoothing);
      const byHit = new Map();
      const { quantum } = room.simulation.layout.columns[0];
      smoothing.absorb = (before, after, steered) => {
        const metres = quantum * Math.hypot(...[0, 1].map((column) => before.code(0, column) - after.code(0, column)));
        const { hits } = room.world.match;
        byHit.set(hits, Math.max(byHit.get(hits) ?? 0, metres));
        absorb(before, after, steered);
      };
      for (let count = 0; count < 60 * 60; count++) {
        // A person changes keys a few times a second.
        if (count % 10 === 0) chase(rival);
        frame();
      }
      rival.leave();
      room.run(1000);
      hits += room.world.match.hits;
      for (let hit = 1; hit <= room.world.match.hits; hit++) corrections.push(byHit.get(hit) ?? 0);
    }
    corrections.sort((a, b) => a - b);
    const at = (share) => Number(corrections[Math.floor(share * (corrections.length - 1))].toFixed(2));
    const over = (metres) => corrections.filter((each) => each > metres).length / hits;
    expect(hits).toBeGreaterThan(15);
    expect(at(0.5)).toBeLessThan(0.5);
    expect(heard / hits).toSatisfy((ratio) => ratio >= 1 && ratio < 1.15);
    return annotate(
      JSON.stringify({
        hits,
        heard,
        over1cm: over(0.01),
        over25cm: over(0.25),
        median: at(0.5),
        p90: at(0.9),
        most: at(1),
      }),
    );
  });
});

it("a client's own attachment is set from the entities before each new prediction, and freed with it", () => {
  // The ball's true place is in the attachment, as in a physics engine.
  const attachments = [];
  const attachment = {
    create: () => attachments[attachments.push({ x: 0, freed: false }) - 1],
    save: ({ x }) => new Uint8Array(Float64Array.of(x).buffer),
    load: (bytes) => ({ x: new Float64Array(bytes.slice().buffer)[0] }),
    sync: (engine, w) => (engine.x = w.Body.x[BALL]),
    free: (engine) => (engine.freed = true),
  };
  const roll = predicted((w) => (w.Body.x[BALL] = w.attachment.x += 0.01 * w.input(1).dx));
  const { room, client, rival, frame } = settled(
    defineGame(ballSchema, { ...ballGame.rules, attachment, systems: [roll] }),
  );
  client.setInput({ dx: 1 });
  const xs = Array.from({ length: 120 }, () => [frame(), client.scene()][1].Body.x[BALL]);
  expect(xs[0]).toBeGreaterThan(0);
  xs.slice(1).forEach((x, index) => expect(x - xs[index]).toBeCloseTo(0.01, 2));
  expect(client.stats.corrections).toBe(0);

  for (const seat of [client, rival]) seat.leave();
  room.runUntil(() => client.status === 'closed' && rival.status === 'closed');
  expect(attachments.map(({ freed }) => freed)).toEqual([false, true, true]);
});

it('eight cars and a ball take under 12 kB/s', () => {
  const room = new TestRoom(ballGame, { link });
  const seats = Array.from({ length: ballSchema.players.max }, () => room.join());
  room.run(2000);
  const { bytesIn } = seats[0].stats;
  for (let count = 0; count < 30; count++) {
    seats.forEach(chase);
    room.run(1000 / 6);
  }
  expect((seats[0].stats.bytesIn - bytesIn) / 5).toBeLessThan(12_000);
});

describe("a predicted system reads of another player's input", () => {
  const level = int(0, 9);
  const schema = {
    players: { min: 1, max: 4 },
    teams: { count: 2 },
    maxEntities: 8,
    input: {
      open: level,
      ...teamOnly({ plan: level }),
      ...ownerOnly({ secret: level }),
      target: entityRef(),
      fire: press(),
    },
    components: { Pawn: predictedByAll({ hidden: int(0, 1) }) },
  };

  /** What player 1's client last read, by player. Player 3 is their teammate, and nobody sees player 4. */
  function read(shareInputs) {
    const seen = {};
    const note = predicted((w) => {
      if (w.count(w.Pawn) === 4) return;
      for (const player of [2, 3, 4])
        seen[player] = { ...w.input(player), fire: w.input(player).fire || (seen[player]?.fire ?? 0) };
    });
    const game = defineGame(defineSchema({ ...schema, shareInputs }), {
      join: (w, player) => w.spawn({ Pawn: { hidden: Number(player === 4) } }, player),
      systems: [note],
      interest: (w, _, see) => [...w.query(w.Pawn)].forEach((pawn) => w.Pawn.hidden[pawn] || see(pawn)),
    });
    const room = new TestRoom(game, { link: { latencyMs: 60 } });
    const seats = [1, 2, 1, 2].map((team, index) => room.join({ team, rules: index === 0 }));
    room.run(1000);
    for (const seat of seats.slice(1)) seat.setInput({ open: 1, plan: 2, secret: 3, target: 1, fire: true });
    room.run(500);
    return { room, seats, seen };
  }
  const atRest = { open: 0, plan: 0, secret: 0, target: 0, fire: 0 };

  it('only the fields that they may see, of players in view, and no press', () => {
    expect(read(true).seen).toEqual({
      2: { ...atRest, open: 1, target: 1 },
      3: { ...atRest, open: 1, plan: 2, target: 1 },
      4: atRest,
    });
  });

  it('nothing without shareInputs', () => {
    expect(read(false).seen).toEqual({ 2: atRest, 3: atRest, 4: atRest });
  });

  it('NO_ENTITY for an entity that is out of view, and nothing once the player is', () => {
    const { room, seats, seen } = read(true);
    room.world.Pawn.hidden[4] = 0;
    room.run(300);
    seats[1].setInput({ open: 1, target: 4 });
    room.run(300);
    room.world.Pawn.hidden[4] = room.world.Pawn.hidden[3] = 1;
    room.run(300);
    expect(room.world.input(2).target).toBe(4);
    expect(seats[0].sync.sharedInputs.codes.slice(10, 20)).toEqual(Int32Array.of(1, 0, 0, 0, 0, 0, 0, 0, 0, 0));
    expect(seen[2]).toEqual({ ...atRest, open: 1 });
  });

  it('only what the room has applied, however early it came', () => {
    const { room, seats, seen } = read(true);
    seats[0].link.latencyMs = 0;
    room.run(3000);
    seats[1].setInput({ open: 7 });
    room.runUntil(() => seen[2].open === 7);
    expect(room.world.input(2).open).toBe(7);
  });
});
