import * as game from 'roomkeep/game';
import { Frame, normalizeValues, seededRandom, Simulation, Stepper } from '#core/sim';

const { angle, array, entityRef, fixed, initially, int, list, moving, ownerOnly, serverOnly, text } = game;

/** A match of a small game. `tick(act)` runs one tick, with `act` as its first system. */
export function stage(schema, rules = {}, settings = {}) {
  let acting;
  const act = (w) => acting?.(w);
  const simulation = new (settings.predictFor ? Stepper : Simulation)(
    game.defineGame(
      { players: { min: 1, max: 4 }, maxEntities: 16, components: {}, ...schema },
      { ...rules, systems: [settings.predicted ? game.predicted(act) : act, ...(rules.systems ?? [])] },
    ),
    { seed: 1, ...settings },
  );
  const frame = new Frame(simulation.layout);
  return {
    simulation,
    frame,
    w: simulation.world,
    seat: (change, ...players) => frame.seatChanges.push(...players.map((player) => ({ change, player }))),
    tick(system) {
      let outcome;
      acting = (w) => (outcome = system?.(w));
      simulation.step(frame);
      frame.clear();
      return outcome;
    },
  };
}

/** Uses every kind of state, and makes the stray writes that careless rules do. */
export const sprawl = game.defineGame(
  game.defineSchema({
    players: { min: 1, max: 4 },
    maxEntities: 40,
    rewindMs: 100,
    options: { pace: initially(2, fixed(0, 9, 0.1)) },
    input: { push: int(-3, 3), turn: angle() },
    match: { title: text(12), grid: array(initially(3, int(1, 9)), 50), target: entityRef(), last: game.playerRef() },
    player: { score: int(0, 1e6), ...ownerOnly({ motto: text(8), hand: array(int(0, 9), 3) }) },
    commands: { say: { words: text(20) }, hit: { targets: list(entityRef(), 3) } },
    events: { boom: { at: entityRef() } },
    components: {
      Body: { x: moving(fixed(-50, 50, 0.1)), y: moving(fixed(-50, 50, 0.1)), heading: moving(angle()) },
      Spin: { rate: moving(int(-5, 5)), friend: entityRef() },
      Secret: serverOnly({ code: int(-(2 ** 31), 2 ** 31 - 1) }),
    },
  }),
  {
    join: (w, player) => w.spawn({ Body: {} }, player),
    systems: [
      game.predicted(function steer(w) {
        for (const body of w.query(w.Body)) {
          const { push, turn } = w.input(w.owner(body));
          w.Body.heading[body] += turn / 9 + game.atan2(w.Spin.rate[body], -1);
          w.Body.x[body] += game.cos(w.Body.heading[body]) * w.options.pace + push;
          w.Body.y[body] += game.sin(w.Body.heading[body]);
          w.Spin.rate[body] = -w.Spin.rate[body];
          if (push === 3 && w.tick % 8 === 0) w.spawn({ Body: {} }, w.owner(body));
        }
      }),
      function churn(w) {
        const born = w.spawn({ Body: { x: w.random() * 50 }, Secret: { code: w.randomInt(-(2 ** 31), 2 ** 31 - 1) } });
        w.Body.y[born] += w.Body.y[game.NO_ENTITY] + 1;
        w.match.target ||= born;
        for (const body of w.query(w.Body)) {
          w.player.score[w.owner(body)] += 1;
          w.Spin.rate[body] += w.randomInt(0, 1);
          const roll = w.randomInt(0, 60);
          if (roll < (w.tick % 200 < 100 ? 1 : 6)) w.despawn(body);
          else if (roll === 7) w.add(body, { Spin: { friend: born } });
          else if (roll === 8) w.remove(body, w.Spin);
          else if (roll === 9) w.teleported(body);
          else if (roll === 10) w.emit.boom({ at: body }, { at: body });
        }
        w.Body.y[40] += 1;
        w.player.score[1] += w.Body.y[40];
        w.match.grid[w.randomInt(0, 49)] = w.player.score[game.NO_PLAYER] % 12;
        w.setJoinable(w.tick % 7 > 0);
      },
      function judge(w) {
        for (const command of w.commands) {
          w.match.last = command.player;
          if (command.type === 'say') w.match.title = w.player.motto[command.player] = command.words;
          else command.targets.forEach((target) => w.despawn(target));
        }
        for (const player of w.players()) {
          const past = w.seenBy(player);
          for (const body of past.near(past.Body, 0, 0, 40)) {
            w.player.score[player] += Math.abs(past.Body.x[body] * 9 + past.Body.heading[body] + past.Spin.rate[body]);
          }
        }
      },
    ],
  },
);

/** The frames of players who come, go and do anything that the schema allows. */
export function randomFrames(layout, seed, count) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  const code = ({ minCode, maxCode }) => minCode + below(maxCode - minCode + 1);
  const value = (field) => {
    if (field.shape === 'scalar') return code(field.scalar) * field.scalar.quantum;
    if (field.shape === 'text') return 'añ😀語'.repeat(below(4));
    return Array.from({ length: below(4) }, () => value(field.item));
  };
  let last = new Frame(layout);
  return Array.from({ length: count }, (_, index) => {
    const frame = new Frame(layout);
    frame.inputs.set(last.inputs);
    frame.viewLag.set(last.viewLag);
    const player = 1 + below(layout.maxPlayers);
    const change = index === 0 ? 'join' : ['join', 'join', 'join', 'leave', 'drop', 'return', 'role'][below(60)];
    if (change) frame.seatChanges.push({ change, player, role: { bot: index % 2 === 0, creator: index % 3 === 0 } });
    layout.input.forEach((field, at) => {
      if (random() < 0.3) frame.inputs[player * layout.input.length + at] = code(field);
    });
    if (layout.rewindTicks && random() < 0.3) frame.viewLag[player] = below(160);
    const message = layout.commands[below(10)];
    if (message) {
      const values = Object.fromEntries(message.fields.map((field) => [field.name, value(field.value)]));
      frame.commands.push({ player, type: message.index, values: normalizeValues(message, values) });
    }
    return (last = frame);
  });
}
