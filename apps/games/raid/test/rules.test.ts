import { describe, expect, it } from 'vitest';
import { Simulation } from '#core/sim';
import { scaled } from '../../../../test/support/scale.js';
import { Gift, Kind, MONSTERS, SECOND, SHIP, VOLLEYS } from '../figures.js';
import { ARRIVALS } from '../level.js';
import game from '../rules.js';
import { shipOf } from '../systems/crew.js';
import { spawnMonster } from '../systems/swarm.js';
import { Match } from './match.js';

/** A match with no waves, and one monster. The first ship is at (120, 216). */
function facing(kind, { x = 900, y = 216, gift = Gift.None, players = 1 } = {}) {
  const match = new Match({ players });
  const { w } = match;
  w.match.nextArrival = ARRIVALS.length;
  const ship = shipOf(w, 1);
  w.Ship.shield[ship] = 0;
  return { match, w, ship, monster: spawnMonster(w, kind, x, y, gift) };
}

describe('a whole match', () => {
  it.each(scaled([1, 4], [1, 2, 3, 4]))('is won by %i bots in three to five minutes', (players) => {
    const { sim, w } = new Match({ players, seed: players, bots: true }).run(300);
    const result = sim.result();
    expect(sim.finished).toBe(true);
    expect(w.tick).toBeGreaterThan(180 * SECOND);
    expect(result.match).toMatchObject({ won: 1, sector: 5 });
    expect(result.players.reduce((sum, { score }) => sum + score, 0)).toBe(result.match.score);
    expect(result.players.filter(({ kills }) => kills > 20)).toHaveLength(players);
  });

  it.each([0, 1])('is lost by a player who sits still with fire at %i', (fire) => {
    const match = new Match();
    match.setInput(1, { fire });
    expect(match.run(200).sim.finished).toBe(true);
    expect(match.sim.result()).toMatchObject({ match: { won: 0, lives: 0 }, players: [{ deaths: 4 }] });
  });

  it('goes on from a restore at any tick as if nothing had happened', () => {
    const match = new Match({ players: 2, bots: true });
    const copy = new Simulation(game, { seed: 99 });
    for (let tick = 0; !match.sim.finished; tick++) {
      if (tick % scaled(97, 1) === 0) copy.restore(match.sim.save());
      match.frame.viewLag.fill(tick % 200);
      match.step(() => copy.step(match.frame));
      if (copy.hash() !== match.sim.hash()) expect.fail(`The copy differs at tick ${match.w.tick}`);
    }
    expect(copy.result()).toEqual(match.sim.result());
  });
});

describe('monsters', () => {
  it('a drone weaves across and leaves', () => {
    const { match, w, monster } = facing(Kind.Drone, { y: 400 });
    const rows = [];
    match.run(8, () => !rows.push(w.Position.y[monster]) || w.count(w.Monster) === 0);
    expect(w.count(w.Monster)).toBe(0);
    expect(rows.some((y) => y > 430) && rows.slice(0, -1).some((y) => y < 370)).toBe(true);
  });

  it.each([
    [0, SHIP.health - 1],
    [4, SHIP.health],
  ])('a dart warns, then charges where the ship was (dy %i)', (dy, health) => {
    const { match, w, ship, monster } = facing(Kind.Dart, { y: 450 });
    match.run(2, () => w.Monster.warning[monster]);
    expect(w.Monster.warning[monster]).toBe(1);
    match.run(2, () => !w.Monster.warning[monster]).setInput(1, { dy });
    match.run(3);
    expect(w.Health.left[ship]).toBe(health);
  });

  it('a gunner keeps its distance and hits a ship that sits still', () => {
    const { match, w, ship, monster } = facing(Kind.Gunner, { y: 450 });
    match.run(5);
    expect(w.Position.x[monster]).toBeGreaterThan(800);
    expect(w.Health.left[ship]).toBeLessThan(SHIP.health);
  });

  it('a mine bursts into a ring near a ship, for no points', () => {
    const { match, w } = facing(Kind.Mine, { x: 500, y: 260 });
    match.run(5, () => w.count(w.Monster) === 0);
    expect([w.count(w.Bullet), w.match.score]).toEqual([10, 0]);
  });

  it('a brood splits into mites, which chase the ship', () => {
    const { match, w, ship, monster } = facing(Kind.Brood, { x: 500, y: 400 });
    w.Health.damage[monster] = 999;
    match.step();
    expect([...w.query(w.Monster)].map((mite) => w.Monster.kind[mite])).toEqual(Array(6).fill(Kind.Mite));
    match.run(4);
    expect(w.Health.left[ship]).toBeLessThan(SHIP.health);
  });

  it('the queen fires fans, then calls mites, then charges, and her death wins', () => {
    const { match, w, ship, monster } = facing(Kind.Queen);
    w.Ship.shield[ship] = 60 * SECOND;
    match.run(4);
    expect([w.count(w.Bullet) > 10, w.count(w.Monster)]).toEqual([true, 1]);
    w.Health.left[monster] *= 0.6;
    match.run(2);
    expect([...w.query(w.Monster)].map((one) => w.Monster.kind[one])).toContain(Kind.Mite);
    w.Health.left[monster] = 10;
    match.run(6, () => w.Position.x[monster] < 200);
    expect(w.Position.x[monster]).toBeLessThan(200);
    w.Health.damage[monster] = 10;
    match.run(1);
    expect([w.count(w.Bullet), w.count(w.Monster), match.sim.joinable]).toEqual([0, 0, false]);
    expect(match.run(3).sim.finished).toBe(true);
    expect(w.match.won).toBe(1);
  });
});

describe('ships', () => {
  it('a kill scores, and its gift goes to the whole crew', () => {
    const { match, w } = facing(Kind.Mite, { x: 300, gift: Gift.Power, players: 2 });
    match.setInput(1, { fire: 1 });
    match.run(4);
    expect([w.player.kills[1], w.player.score[1], w.player.score[2]]).toEqual([1, MONSTERS[Kind.Mite].points + 50, 0]);
    expect([1, 2].map((player) => w.Ship.power[shipOf(w, player)])).toEqual([1, 1]);
  });

  it('a bomb clears bullets and small monsters, while there are bombs', () => {
    const { match, w, ship } = facing(Kind.Gunner);
    match.run(2);
    expect(w.count(w.Bullet)).toBeGreaterThan(0);
    match.setInput(1, { bomb: 1 });
    match.step();
    expect([w.count(w.Bullet), w.count(w.Monster), w.Ship.bombs[ship]]).toEqual([0, 0, SHIP.bombs - 1]);

    w.Ship.bombs[ship] = 0;
    spawnMonster(w, Kind.Drone, 900, 400);
    match.setInput(1, { bomb: 1 });
    match.step();
    expect(w.count(w.Monster)).toBe(1);
  });

  it('a newcomer is armed like the crew and brings a life, but spends one by leaving and joining again', () => {
    const { match, w, ship } = facing(Kind.Drone);
    w.Ship.power[ship] = VOLLEYS.length - 1;
    const { lives } = w.match;
    const powerAndLives = () => [w.Ship.power[shipOf(w, 2)], w.match.lives];
    match.seat('join', 2);
    expect(powerAndLives()).toEqual([VOLLEYS.length - 1, lives + 1]);
    for (const change of ['leave', 'join']) match.seat(change, 2);
    expect(powerAndLives()).toEqual([VOLLEYS.length - 1, lives]);
  });

  it('a dropped player is safe, the level waits for them, and they return shielded', () => {
    const { match, w, ship } = facing(Kind.Queen);
    match.seat('drop', 1);
    const { clock } = w.match;
    match.run(30).seat('return', 1);
    expect([w.Health.left[ship], w.Ship.shield[ship] > SECOND, w.match.clock]).toEqual([SHIP.health, true, clock + 1]);
  });

  it('a dropped ship does not keep a beaten crew waiting', () => {
    const { match, w, ship } = facing(Kind.Drone, { players: 2 });
    match.seat('drop', 2);
    w.match.lives = 0;
    w.Health.damage[ship] = SHIP.health;
    expect(match.run(4).sim.finished).toBe(true);
  });
});
