// A game that uses every kind of field and changes all of it at random.
import {
  angle,
  array,
  defineGame,
  defineSchema,
  entityRef,
  fixed,
  flag,
  initially,
  int,
  moving,
  ownerOnly,
  press,
  serverOnly,
  text,
} from 'roomkeep/game';

const schema = defineSchema({
  players: { min: 1, max: 6 },
  maxEntities: 700,
  options: { crowd: initially(40, int(1, 600)), calmAt: initially(1_000_000, int(1, 1_000_000)) },
  match: {
    clock: int(0, 1_000_000),
    board: array(int(3, 9), 100),
    motto: text(40),
    ...serverOnly({ plan: int(0, 999) }),
  },
  player: {
    score: int(-50, 50),
    jumps: int(0, 1_000_000),
    said: int(0, 1_000_000),
    ...ownerOnly({ hand: array(int(0, 52), 5) }),
  },
  input: { steer: int(-3, 3), jump: press() },
  commands: { say: { count: int(0, 1_000_000), about: entityRef() } },
  components: {
    Body: { x: moving(fixed(-500, 500, 0.1)), y: moving(int(-100, 100_000)), heading: moving(angle()) },
    Drive: serverOnly({ vx: fixed(-9, 9, 0.01), spin: fixed(-1, 1, 0.01) }),
    Look: {
      size: fixed(0, 10, 0.5),
      wide: int(-(2 ** 31), 2 ** 31 - 1),
      lit: flag(),
      friend: entityRef(),
      ...ownerOnly({ fuel: int(0, 99) }),
    },
    Secret: ownerOnly({ code: int(0, 9999) }),
    Zone: { zone: int(0, 3) },
  },
  events: { beat: { tick: int(0, 1_000_000) } },
});

function churn(w) {
  if (w.tick >= w.options.calmAt) return;
  const players = w.players();
  const anyone = () => (w.random() < 0.1 ? (players[w.randomInt(0, players.length)] ?? 0) : 0);
  while (w.count(w.Body) < w.options.crowd) {
    const Body = { x: w.random() * 1000 - 500, y: w.randomInt(-100, 100_000), heading: w.random() * 7 };
    w.spawn(
      { Body, Drive: { vx: w.random() * 4 - 2, spin: w.random() / 9 }, Zone: { zone: w.randomInt(0, 3) } },
      anyone(),
    );
  }
  for (const entity of w.query(w.Body)) {
    w.Body.x[entity] += w.Drive.vx[entity];
    w.Body.y[entity] += entity % 3 === 0 ? w.randomInt(-40, 40) : entity % 2;
    w.Body.heading[entity] += w.Drive.spin[entity];
    const Look = {
      size: w.random() * 10,
      wide: w.randomInt(-(2 ** 31), 2 ** 31 - 1),
      lit: w.randomInt(0, 1),
      friend: entity,
      fuel: w.randomInt(0, 99),
    };
    const changes = [
      () => w.despawn(entity),
      () => w.add(entity, { Look }),
      () => w.add(entity, { Secret: { code: w.randomInt(0, 9999) } }),
      () => w.remove(entity, w.Look),
      () => w.setOwner(entity, anyone()),
      () => w.teleported(entity),
      () => (w.Zone.zone[entity] = w.randomInt(0, 3)),
      () => (w.Drive.vx[entity] = w.random() * 18 - 9),
    ];
    changes[w.randomInt(0, 400)]?.();
  }
  w.match.clock = w.tick;
  w.match.plan = w.randomInt(0, 999);
  w.match.board[w.randomInt(0, 99)] = w.randomInt(3, 9);
  if (w.tick % 20 === 0) w.match.motto = `${'é'.repeat(w.randomInt(0, 15))}${w.tick}`;
  if (w.tick % 7 === 0) w.emit.beat({ tick: w.tick });
  for (const player of players) {
    w.player.score[player] += w.input(player).steer;
    w.player.hand[player][w.randomInt(0, 4)] = w.randomInt(0, 52);
  }
}

function listen(w) {
  for (const player of w.players()) w.player.jumps[player] += w.input(player).jump;
  for (const { player, count } of w.commands) {
    if (count !== w.player.said[player]) throw new Error(`command ${count} came after ${w.player.said[player]} others`);
    w.player.said[player]++;
  }
}

export const isInView = (w, player, entity) => w.owner(entity) === player || w.Zone.zone[entity] !== player % 4;

export const churnGame = defineGame(schema, {
  systems: [churn, listen],
  interest(w, player, see) {
    for (const entity of w.query(w.Body)) if (isInView(w, player, entity)) see(entity, 1 + (entity % 3));
  },
});
