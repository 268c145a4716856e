import { describe, expect, it } from 'vitest';
import { Frame, normalizeValues, seededRandom, Simulation } from '#core/sim';
import bot from '../bot.js';
import { ARCHER, BARRACKS, CATAPULT, KINDS, KNIGHT, MAX_TROOPS, MINE, PIKEMAN, TICK_RATE, TOWER } from '../kinds.js';
import { distance, homeOf, OBSTACLES, VEINS } from '../map.js';
import { buildingsOf, keepOf, phaseOf, placeOf, rollOf, troopsOf } from '../realm.js';
import siege from '../rules.js';
import { BATTLE, COUNTDOWN, GOAL_CELL, SET_UP } from '../schema.js';

function match(players, options = {}) {
  const simulation = new Simulation(siege, { seed: 1, options });
  const frame = new Frame(simulation.layout);
  const w = simulation.world;
  const seats = Array.from({ length: players }, (_, index) => index + 1);
  const command = (player, name, values = {}) => {
    const message = simulation.layout.commands.find((each) => each.name === name);
    frame.commands.push({ player, type: message.index, values: normalizeValues(message, values) });
  };
  const run = (seconds, eachTick = () => {}) => {
    for (let tick = 0; tick < seconds * TICK_RATE && !simulation.finished; tick++) {
      simulation.step(frame);
      frame.clear();
      eachTick();
    }
  };
  const begin = () => {
    for (const player of seats) command(player, 'ready', { ready: 1 });
    run(3.1);
  };
  const selectAll = (player) => command(player, 'select', { roll: rollOf(w, troopsOf(w, player)) });
  for (const player of seats) frame.seatChanges.push({ change: 'join', player });
  run(1 / TICK_RATE);
  return { simulation, frame, w, seats, command, run, begin, selectAll };
}

describe('the set-up', () => {
  it('ends when everybody is ready, and then seats nobody else', () => {
    const { simulation, w, command, run } = match(3);
    command(1, 'ready', { ready: 1 });
    command(2, 'ready', { ready: 1 });
    run(10);
    expect([phaseOf(w), simulation.joinable]).toEqual([SET_UP, true]);
    command(3, 'ready', { ready: 1 });
    run(1);
    expect([phaseOf(w), simulation.joinable]).toEqual([COUNTDOWN, false]);
    run(3);
    expect(phaseOf(w)).toBe(BATTLE);
  });

  it('cannot be held for ever, and keeps armies at home', () => {
    const { w, command, run, selectAll } = match(2);
    selectAll(1);
    command(1, 'attack', { ...homeOf(2), target: keepOf(w, 2) });
    run(89);
    expect(Math.max(...troopsOf(w, 1).map((troop) => distance(placeOf(w, troop), homeOf(1))))).toBeLessThan(1000);
    run(5);
    expect(phaseOf(w)).toBe(BATTLE);
  });
});

describe('a player whose only rival leaves the set-up', () => {
  it('wins after a short wait', () => {
    const { simulation, frame, w, run } = match(2);
    frame.seatChanges.push({ change: 'leave', player: 2 });
    run(14);
    expect([simulation.finished, w.match.winner]).toEqual([true, 1]);
  });

  it('has a whole set-up again if another comes', () => {
    const { frame, w, run } = match(2);
    frame.seatChanges.push({ change: 'leave', player: 2 });
    run(8);
    frame.seatChanges.push({ change: 'join', player: 2 });
    run(80);
    expect(phaseOf(w)).toBe(SET_UP);
  });
});

describe('building and training', () => {
  it('charges for what is allowed, and for nothing else', () => {
    const { w, command, run, begin } = match(2);
    command(1, 'build', { kind: MINE, x: 640, y: 300 });
    command(1, 'build', { kind: TOWER, ...homeOf(1) });
    command(1, 'build', { kind: TOWER, x: 3000, y: 3000 });
    command(1, 'build', { kind: MINE, ...VEINS[0] });
    command(1, 'build', { kind: MINE, ...VEINS[0] });
    command(1, 'build', { kind: BARRACKS, x: 1000, y: 560 });
    for (let squad = 0; squad < 5; squad++) command(1, 'train', { kind: KNIGHT });
    run(20);
    const keep = keepOf(w, 1);
    expect(
      buildingsOf(w, 1)
        .map((building) => w.Body.kind[building])
        .slice(1),
    ).toEqual([MINE, BARRACKS]);
    expect([w.Realm.gold[keep], troopsOf(w, 1).length]).toEqual([400 - 100 - 120 - 2 * 75, 15 + 2 * 3]);

    begin();
    const gold = w.Realm.gold[keep];
    run(10);
    expect(w.Realm.gold[keep] - gold).toBe(60);
  });

  it('stops at a full army, in which every troop has its own number', () => {
    const { w, command, run } = match(2, { army: 113, riches: 10 });
    for (const kind of [PIKEMAN, ARCHER, ARCHER, CATAPULT, CATAPULT, CATAPULT]) command(1, 'train', { kind });
    run(60);
    expect(new Set(troopsOf(w, 1).map((troop) => w.Troop.number[troop])).size).toBe(MAX_TROOPS);
  });
});

describe('the battle', () => {
  it('brings a whole army round a lake to its places, and moves nobody who was not selected', () => {
    const { w, command, run, begin, selectAll } = match(2, { army: MAX_TROOPS });
    begin();
    const theirs = troopsOf(w, 2).map((troop) => placeOf(w, troop));
    selectAll(1);
    command(1, 'move', { x: 3200, y: 1000 });
    command(2, 'move', { x: 0, y: 0 });
    run(45);
    for (const troop of troopsOf(w, 1)) {
      const at = placeOf(w, troop);
      expect(distance(at, { x: w.Troop.goalX[troop] * GOAL_CELL, y: w.Troop.goalY[troop] * GOAL_CELL })).toBeLessThan(
        120,
      );
      expect(distance(at, { x: 3200, y: 1000 })).toBeLessThan(600);
      expect(OBSTACLES.filter((obstacle) => distance(obstacle, at) < obstacle.radius)).toEqual([]);
    }
    troopsOf(w, 2).forEach((troop, index) => expect(distance(placeOf(w, troop), theirs[index])).toBeLessThan(100));
  });

  it.each([
    [PIKEMAN, KNIGHT],
    [KNIGHT, ARCHER],
    [ARCHER, PIKEMAN],
  ])('lets kind %i beat kind %i for the same gold', (strong, weak) => {
    const { w, command, run, begin, selectAll } = match(2, { army: 0, riches: 10 });
    for (const [index, kind] of [strong, weak].entries()) {
      for (let gold = 0; gold < 600; gold += KINDS[kind].gold) command(index + 1, 'train', { kind });
    }
    begin();
    run(95);
    for (const player of [1, 2]) {
      selectAll(player);
      command(player, 'attack', { x: 2048, y: 2048, target: 0 });
    }
    run(50);
    expect(troopsOf(w, 2).length).toBe(0);
    expect(troopsOf(w, 1).length).toBeGreaterThan(5);
  });

  it.each(['attack', 'move'])('has troops that are sent at a defended keep by `%s` fight back', (order) => {
    const { w, command, run, begin, selectAll } = match(2, { army: 23 });
    begin();
    selectAll(1);
    command(1, order, { ...homeOf(2), ...(order === 'attack' && { target: keepOf(w, 2) }) });
    run(60);
    expect(w.player.slain[1]).toBeGreaterThanOrEqual(10);
  });

  it('lets troops march away from a fight', () => {
    const { w, command, run, begin, selectAll } = match(2, { army: 4 });
    begin();
    for (const player of [1, 2]) {
      selectAll(player);
      command(player, 'attack', { x: 2048, y: 2048, target: 0 });
    }
    while (troopsOf(w, 1).every((troop) => w.Body.health[troop] === KINDS[w.Body.kind[troop]].health)) run(0.1);
    command(1, 'move', homeOf(1));
    run(3);
    expect(new Set(troopsOf(w, 1).map((troop) => w.Body.target[troop]))).toEqual(new Set([0]));
  });

  it('has an idle troop go for a catapult that outranges its notice', () => {
    const { w, run, begin } = match(2, { army: 1 });
    begin();
    const [[pikeman], [catapult]] = [troopsOf(w, 1), troopsOf(w, 2)];
    w.Body.kind[catapult] = CATAPULT;
    [w.Position.x[catapult], w.Position.y[catapult]] = [w.Position.x[pikeman] + 530, w.Position.y[pikeman]];
    run(20);
    expect([w.player.slain[1], w.player.slain[2]]).toEqual([1, 0]);
  });

  it('is won at once by whoever stays when the other leaves', () => {
    const { simulation, frame, w, run, begin } = match(2);
    begin();
    frame.seatChanges.push({ change: 'leave', player: 1 });
    run(1 / TICK_RATE);
    expect([simulation.finished, w.match.winner, troopsOf(w, 1).length]).toEqual([true, 2, 0]);
  });

  it('is a draw when time runs out on equal scores', () => {
    const { simulation, w, run, begin } = match(2, { minutes: 1 });
    begin();
    run(64);
    expect([simulation.finished, w.match.winner]).toEqual([true, 0]);
  });

  it.each([2, 4])('is fought to the last keep by %i bots', (players) => {
    const { simulation, w, seats, command, run } = match(players);
    const bots = seats.map((player) =>
      bot({ player, random: seededRandom(player), command: (...args) => command(player, ...args) }),
    );
    run(20 * 60, () => bots.forEach((think) => think(w)));
    expect([simulation.finished, w.count(w.Realm)]).toEqual([true, 1]);
    expect(w.player.razed[w.match.winner]).toBeGreaterThan(0);
  });
});
