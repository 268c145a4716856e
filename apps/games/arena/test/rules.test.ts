import { describe, expect, it } from 'vitest';
import { TestRoom } from '#sdk/testing';
import bot from '../bot.js';
import { MINE, SHIPS, WEAPONS } from '../catalogue.js';
import game from '../rules.js';
import { launch, place } from './pilots.js';

const [WASP, FALCON, , BULWARK] = SHIPS.keys();
const speedOf = (w, ship) => Math.hypot(w.Velocity.x[ship], w.Velocity.y[ship]);

describe('arena', () => {
  it('keeps a newcomer out of play until they make a valid choice, then tells the others', () => {
    const room = new TestRoom(game);
    const [first] = launch(room, [WASP]);
    const entered = [];
    first.on('event', (name, { player }) => name === 'entered' && entered.push(player));
    const newcomer = room.join({ name: 'Zoë' });
    room.run(500);
    expect(() => newcomer.command('choose', { model: SHIPS.length })).toThrow(/model/);
    room.run(500);
    expect(room.world.count(room.world.Ship)).toBe(1);
    expect(newcomer.state().entities).toEqual([]);

    newcomer.command('choose', { model: BULWARK });
    room.run(500);
    const ship = room.world.player.eye[newcomer.player];
    expect([room.world.Ship.model[ship], room.world.Ship.health[ship]]).toEqual([BULWARK, SHIPS[BULWARK].health]);
    expect(entered).toEqual([newcomer.player]);
    expect(first.roster()).toContainEqual(expect.objectContaining({ player: newcomer.player, name: 'Zoë' }));
  });

  it('gives no new ship to a pilot who chooses again in flight', () => {
    const room = new TestRoom(game);
    const [pilot] = launch(room, [WASP]);
    pilot.command('choose', { model: BULWARK });
    room.run(300);
    expect([...room.world.query(room.world.Ship)].map((ship) => room.world.Ship.model[ship])).toEqual([WASP]);
  });

  it('launches a ship at a random place, nearly as far from the others as there is', () => {
    const places = [1, 2, 3, 4, 5].map((seed) => {
      const room = new TestRoom(game, { seed });
      const w = room.world;
      const others = launch(room, [WASP, WASP, WASP]).map(({ ship }) => [w.Position.x[ship], w.Position.y[ship]]);
      const [{ ship }] = launch(room, [WASP]);
      const clearance = (x, y) => Math.min(...others.map(([ox, oy]) => Math.hypot(ox - x, oy - y)));
      let best = 0;
      for (let x = -1000; x <= 1000; x += 20) {
        for (let y = -1000; y <= 1000; y += 20) {
          if (Math.hypot(x, y) < w.match.radius - 80) best = Math.max(best, clearance(x, y));
        }
      }
      expect(clearance(w.Position.x[ship], w.Position.y[ship])).toBeGreaterThan(best * 0.75);
      return w.Position.x[ship];
    });
    expect(new Set(places).size).toBe(places.length);
  });

  it('turns, accelerates and brakes by the figures in the catalogue, and the rim holds ships in', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [pilot] = launch(room, [FALCON]);
    const hold = (input, ms) => (pilot.setInput(input), room.run(ms));
    place(w, pilot.ship, -700, 0);
    hold({ right: true }, 400);
    hold({}, 200);
    expect(w.Position.heading[pilot.ship]).toBeCloseTo(SHIPS[FALCON].turnRate * 0.4, 1);
    hold({ left: true }, 400);
    hold({ accelerate: true }, 3500);
    expect(speedOf(w, pilot.ship) / SHIPS[FALCON].topSpeed).toBeCloseTo(1, 1);
    hold({ brake: true }, 1200);
    expect(speedOf(w, pilot.ship)).toBeLessThan(10);
    hold({ accelerate: true }, 5000);
    expect(Math.hypot(w.Position.x[pilot.ship], w.Position.y[pilot.ship])).toBeLessThan(w.match.radius + 60);
  });

  it('gives each weapon its own rounds and cooldown', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [pilot] = launch(room, [WASP]);
    const mines = () => [...w.query(w.Shot)].filter((shot) => w.Shot.weapon[shot] === MINE).length;
    place(w, pilot.ship, 0, 0);
    pilot.setInput({ secondary: true });
    room.run(3000);
    expect(mines()).toBe(WEAPONS[MINE].rounds);
    pilot.setInput({ primary: true, secondary: true });
    room.run(500);
    expect([mines(), w.count(w.Shot) - mines()]).toEqual([WEAPONS[MINE].rounds, 3]);
    room.run(1000);
    expect(mines()).toBe(WEAPONS[MINE].rounds + 1);
  });

  it('bounces ships apart, and damages the lighter one more', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [light, heavy] = launch(room, [WASP, BULWARK]).map(({ ship }) => ship);
    place(w, light, -100, 0);
    place(w, heavy, 0, 0);
    w.Velocity.x[light] = 400;
    room.run(400);
    const lost = (ship) => SHIPS[w.Ship.model[ship]].health - w.Ship.health[ship];
    expect([Math.sign(w.Velocity.x[light]), Math.sign(w.Velocity.x[heavy])]).toEqual([-1, 1]);
    expect(lost(heavy)).toBeGreaterThan(0);
    expect(lost(light)).toBeGreaterThan(lost(heavy));
  });

  it('scores a kill, leaves salvage that repairs, and relaunches the victim in the ship chosen since', () => {
    const room = new TestRoom(game);
    const w = room.world;
    const [hunter, prey] = launch(room, [FALCON, WASP]);
    place(w, hunter.ship, 0, 0);
    place(w, prey.ship, 300, 0);
    hunter.setInput({ primary: true });
    room.runUntil(() => w.player.deaths[prey.player] === 1, 5000);
    expect(w.player.kills[hunter.player]).toBe(1);

    prey.command('choose', { model: BULWARK });
    w.Ship.health[hunter.ship] = 10;
    hunter.setInput({ accelerate: true });
    room.run(2000);
    expect([w.Ship.health[hunter.ship], w.count(w.Salvage), w.count(w.Ship)]).toEqual([90, 0, 1]);
    room.run(1100);
    expect(w.Ship.model[w.player.eye[prey.player]]).toBe(BULWARK);
  });

  it('tells spectators of every kill, and no pilot who had no part in it', () => {
    const room = new TestRoom(game);
    const [hunter, prey, bystander] = launch(room, [FALCON, WASP, WASP]);
    const heard = [bystander, room.join({ spectator: true })].map((client) => {
      const kills = [];
      client.on('event', (name, values) => name === 'destroyed' && kills.push(values));
      return kills;
    });
    place(room.world, hunter.ship, 0, 0);
    place(room.world, prey.ship, 300, 0);
    place(room.world, bystander.ship, -300, 0);
    hunter.setInput({ primary: true });
    room.run(5000);
    expect(heard).toEqual([[], [{ by: hunter.player, victim: prey.player }]]);
  });

  it('is played to the kill limit by bots', () => {
    const room = new TestRoom(game, { options: { killLimit: 3 }, link: { latencyMs: 30 } });
    const bots = [1, 2, 3, 4].map(() => room.join({ bot, rules: false }));
    room.runUntil(() => bots[0].status === 'closed', 120_000);
    const { match, players } = bots[0].result;
    expect(players.find(({ player }) => player === match.winner).kills).toBe(3);
  });

  it('ends on time, in a draw between equals', () => {
    const room = new TestRoom(game, { options: { minutes: 1 } });
    const pilots = [room.join({ rules: false }), room.join({ rules: false })];
    room.run(61_000);
    expect([pilots[0].closeReason, pilots[0].result.match]).toEqual(['finished', { winner: 0 }]);
  });
});
