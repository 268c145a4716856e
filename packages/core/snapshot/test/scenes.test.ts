import { angle, defineGame, defineSchema, fixed, int, moving, predicted, press } from 'roomkeep/game';
import { TestRoom } from 'roomkeep/testing';
import { describe, expect, it } from 'vitest';
import raid from '../../../../apps/games/raid/rules.js';
import { scaled } from '../../../../test/support/scale.js';

const BAD = { latencyMs: 75, jitterMs: 20, loss: 0.05 };
const FRAME_MS = 1000 / 60;
const SPEED = 60;

const coordinate = moving(fixed(-10_000, 10_000, 1 / 64));
const schema = defineSchema({
  players: { min: 1, max: 2 },
  maxEntities: 64,
  input: { dx: int(-1, 1), fire: press() },
  components: { At: { x: coordinate, heading: moving(angle()) }, Ship: {}, Shot: { life: int(0, 60) }, Comet: {} },
  events: { fired: {}, clicked: { x: coordinate } },
});
const game = defineGame(schema, {
  start: (w) => w.spawn({ At: {}, Comet: {} }),
  join: (w, player) => w.spawn({ At: {}, Ship: {} }, player),
  systems: [
    predicted((w) => {
      for (const ship of w.query(w.Ship)) {
        const { dx, fire } = w.input(w.owner(ship));
        w.At.x[ship] += dx * SPEED * w.dt;
        if (!fire) continue;
        w.spawn({ At: { x: w.At.x[ship] }, Shot: { life: 40 } }, w.owner(ship));
        w.emit.fired({}, { at: ship });
        w.emit.clicked({ x: w.At.x[ship] });
      }
      for (const shot of w.query(w.Shot)) {
        w.At.x[shot] += 3;
        if (--w.Shot.life[shot] === 0) w.despawn(shot);
      }
    }),
    (w) => {
      for (const comet of w.query(w.Comet)) {
        w.At.x[comet] += SPEED * w.dt;
        w.At.heading[comet] += 0.1;
        if (w.At.x[comet] < 500) continue;
        w.At.x[comet] = 0;
        w.teleported(comet);
      }
    },
  ],
});

function settled(rules = game, link = BAD, seed = 1) {
  const room = new TestRoom(rules, { link, seed });
  const client = room.join();
  const frame = () => {
    room.run(FRAME_MS);
    return client.scene();
  };
  for (let count = 0; count < 300; count++) frame();
  return { room, client, frame };
}
const first = (w, component) => [...w.query(component)][0];
const xOf = (w, component) => w.At.x[first(w, component)];

describe('prediction', () => {
  it('shows own movement and own shots in the very next scene', () => {
    const { client, frame } = settled();
    client.setInput({ dx: 1, fire: true });
    const w = client.scene();
    expect(xOf(w, w.Ship)).toBeGreaterThan(0);
    expect(w.count(w.Shot)).toBe(1);

    // The shot keeps its key as the room confirms it, never steps back, and is not drawn again once it is gone.
    const key = w.key(first(w, w.Shot));
    const xs = [];
    for (let count = 0; count < 90; count++) {
      const shots = [...frame().query(w.Shot)];
      expect(shots.map(w.key)).toEqual(shots.length > 0 ? [key] : []);
      xs.push(w.At.x[shots[0]]);
    }
    const flight = xs.slice(0, xs.indexOf(undefined));
    expect(flight.length).toBeGreaterThan(35);
    expect(flight).toEqual(flight.toSorted((a, b) => a - b));
    expect(xs.slice(flight.length).filter((x) => x !== undefined)).toEqual([]);
  });

  it("fires a predicted event once, at once, and still gets another player's", () => {
    const { room, client, frame } = settled();
    const other = room.join();
    const heard = { fired: 0, clicked: 0 };
    let drawn = 0;
    client.on('event', (name) => heard[name]++);
    client.on('drawn', () => drawn++);
    other.setInput({ dx: -1 });
    room.run(2000);
    for (let shots = 1; shots <= 30; shots++) {
      for (const player of [client, other]) player.setInput({ dx: player === client ? 1 : -1, fire: true });
      const before = heard.fired;
      frame();
      frame();
      expect(heard.fired).toBeGreaterThan(before);
      for (const player of [client, other]) player.setInput({ dx: player === client ? 1 : -1 });
      for (let count = 0; count < 10; count++) frame();
    }
    room.run(2000);
    frame();
    expect(heard).toEqual({ fired: 60, clicked: 60 });
    expect(drawn).toBe(120);
  });

  it('glides through a correction, and jumps at a teleport', () => {
    const { room, client, frame } = settled();
    client.setInput({ dx: 1 });
    frame();
    client.setInput({});
    room.run(1000);
    const w = frame();
    const ship = first(room.world, room.world.Ship);
    const stepsTo = (x) => {
      const steps = [];
      for (let count = 0, last = xOf(w, w.Ship); count < 60; count++, last = xOf(w, w.Ship))
        steps.push(Math.abs(xOf(frame(), w.Ship) - last));
      expect(xOf(w, w.Ship)).toBeCloseTo(x, 1);
      return steps;
    };
    room.world.At.x[ship] = 50;
    expect(Math.max(...stepsTo(50))).toBeLessThan(12);
    expect(client.stats.corrections).toBe(1);

    room.world.At.x[ship] = 400;
    room.world.teleported(ship);
    expect(Math.max(...stepsTo(400))).toBeGreaterThan(349);
  });

  it('keeps no correction for an own entity that only the room moves', () => {
    const drift = (w) => {
      if (w.tick % 6 === 0) w.spawn({ At: {}, Comet: {} }, 1);
      for (const comet of w.query(w.Comet)) if (++w.At.x[comet] > 12) w.despawn(comet);
    };
    const { client } = settled(defineGame(game.schema, { systems: [predicted(() => {}), drift] }));
    expect(client.sync.predictor.smoothing.offsets.size).toBe(0);
  });

  it('goes on without prediction if the rules throw on the client alone', () => {
    const picky = predicted((w) => {
      if (w.count(w.Comet) === 0) throw new Error('no comet');
    });
    const room = new TestRoom(defineGame(schema, { ...game.rules, systems: [picky], interest() {} }), {
      allowFaults: true,
    });
    const client = room.join();
    const faults = [];
    client.on('fault', (error) => faults.push(error.message));
    room.run(1000);
    expect(faults).toEqual([expect.stringContaining('no comet')]);
    expect(client.scene().count(client.scene().Ship)).toBe(1);
  });
});

describe('interpolation', () => {
  it('moves others evenly, turns the short way round, and does not sweep across a teleport', () => {
    const { frame } = settled();
    let w = frame();
    let teleports = 0;
    for (let count = 0; count < 1500; count++) {
      const [tick, x, heading] = [w.tick, xOf(w, w.Comet), w.At.heading[first(w, w.Comet)]];
      w = frame();
      const turn = w.At.heading[first(w, w.Comet)] - heading;
      expect(Math.abs(w.tick - tick - 1)).toBeLessThan(0.081);
      expect(Math.cos(turn - 0.1)).toBeGreaterThan(0.98);
      if (xOf(w, w.Comet) < x - 490) teleports++;
      else if (x > 5) expect(Math.abs(xOf(w, w.Comet) - x - 1)).toBeLessThan(0.12);
    }
    expect(teleports).toBe(3);
  });

  it('stands still a quarter of a second into an outage', () => {
    const { room, client } = settled();
    client.link.loss = 1;
    room.run(1000);
    expect(client.scene().tick).toBe(client.state().tick + 15);
  });

  it('waits longer on an uneven link, and less again when it clears', () => {
    const { room, client } = settled(game, { latencyMs: 20 });
    expect(client.stats.interpolationDelayMs).toBeLessThan(30);
    client.link.jitterMs = 120;
    room.run(5000);
    expect(client.stats.interpolationDelayMs).toBeGreaterThan(70);
    client.link.jitterMs = 0;
    room.run(20_000);
    expect(client.stats.interpolationDelayMs).toBeLessThan(30);
  });
});

it('raid feels local at a 150 ms round trip, with 20 ms of jitter and 5% loss', ({ annotate }) => {
  const totals = { frames: 0, extrapolatedFrames: 0, snapshots: 0, corrections: 0, inputsOnTime: 0, inputsMissed: 0 };
  let [mostSlackTicks, mostDelayMs] = [0, 0];
  for (let seed = 1; seed <= scaled(1, 10); seed++) {
    const { room, client, frame } = settled(raid, BAD, seed);
    const count = (sign) =>
      Object.keys(totals).forEach((name) => (totals[name] += sign * (client.stats[name] ?? room.counters[name])));
    const shipOf = (w) => first(w, w.Ship);
    const heightOf = (w) => w.Position.y[shipOf(w)];
    room.world.Ship.shield[shipOf(room.world)] = 60_000;
    room.run(500);
    count(-1);
    for (let frames = 0; frames < 60 * 60; frames++) {
      const height = heightOf(frame());
      if (frames % 20 === 0) {
        const dy = frames % 40 === 0 ? 4 : -4;
        client.setInput({ dx: frames % 120 < 60 ? 2 : -2, dy, fire: true });
        expect(Math.sign(heightOf(client.scene()) - height)).toBe(Math.sign(dy));
      }
      mostSlackTicks = Math.max(mostSlackTicks, client.stats.inputSlackTicks);
      mostDelayMs = Math.max(mostDelayMs, client.stats.interpolationDelayMs);
    }
    count(1);
  }
  const shares = {
    onTime: totals.inputsOnTime / (totals.inputsOnTime + totals.inputsMissed),
    uncorrected: 1 - totals.corrections / totals.snapshots,
    interpolated: 1 - totals.extrapolatedFrames / totals.frames,
  };
  for (const share of Object.values(shares)) expect(share).toBeGreaterThanOrEqual(0.99);
  expect(mostSlackTicks).toBeLessThanOrEqual(4);
  expect(mostDelayMs).toBeLessThanOrEqual(100);
  return annotate(JSON.stringify({ ...shares, mostSlackTicks, mostDelayMs }));
});
