// Roll into crates to paint them, and push them off the edge. Each that falls scores for its colour.
import { defineGame, defineSchema, fixed, initially, int, moving, NO_PLAYER, playerRef } from 'roomkeep/game';
import { predicted, predictedByAll, press, type Entity, type Player, type View, type WorldOf } from 'roomkeep/game';
import { BALL_RADIUS, CRATE_SIZE, CRATES, PLAYERS, startOf } from './level.js';
import { createPhysics, loadEngine, loadPhysics, type Physics } from './physics.js';

export const about = {
  title: 'Tumble',
  description: 'Push the crates off the edge. It has a front end of its own.',
  controls: 'WASD or the arrows roll, and Space jumps.',
};

const ROLL_FORCE = 95;
const JUMP_SPEED = 8;
const PAINT_REACH = BALL_RADIUS + CRATE_SIZE;
const FALLEN_Y = -8;

const metres = () => moving(fixed(-32, 32, 0.001));
const turn = () => moving(fixed(-1, 1, 0.0005));
const speed = () => fixed(-64, 64, 0.01);

const schema = defineSchema({
  players: { min: 1, max: PLAYERS },
  maxEntities: 2 * PLAYERS + CRATES.length,
  shareInputs: true,
  options: { seconds: initially(120, int(10, 600)) },
  input: { x: fixed(-1, 1, 0.1), z: fixed(-1, 1, 0.1), jump: press() },
  match: { secondsLeft: int(0, 600) },
  player: { score: int(0, CRATES.length) },
  components: {
    // All that a client needs to put a body of its own in the same state.
    Body: predictedByAll({
      index: int(0, PLAYERS + CRATES.length - 1),
      ...{ x: metres(), y: metres(), z: metres() },
      ...{ qx: turn(), qy: turn(), qz: turn(), qw: initially(1, turn()) },
      ...{ vx: speed(), vy: speed(), vz: speed() },
      ...{ spinX: speed(), spinY: speed(), spinZ: speed() },
    }),
    Ball: {},
    Crate: { painter: playerRef() },
  },
});
export type TumbleSchema = typeof schema;
type World = WorldOf<TumbleSchema, Physics>;

const bodyOf = (w: World, entity: Entity) => w.attachment.bodies[w.Body.index[entity]];

function dropBall(w: World, player: Player): void {
  const body = w.attachment.bodies[player - 1];
  body.setEnabled(true);
  body.setTranslation(startOf(player), true);
  body.setLinvel({ x: 0, y: 0, z: 0 }, true);
}

function steer(w: World): void {
  for (const ball of w.query(w.Ball)) {
    const { x, z, jump } = w.input(w.owner(ball));
    const body = bodyOf(w, ball);
    const push = (ROLL_FORCE * w.dt) / Math.max(1, Math.sqrt(x * x + z * z));
    const jumps = jump && Math.abs(w.Body.vy[ball]) < 0.2;
    if (x || z || jumps) body.applyImpulse({ x: x * push, y: jumps ? JUMP_SPEED * body.mass() : 0, z: z * push }, true);
  }
}

/** Steps Rapier, and copies its bodies to the entities, which is how clients come to see them. */
function simulate(w: World): void {
  w.attachment.world.step();
  const b = w.Body;
  for (const e of w.query(b)) {
    const body = bodyOf(w, e);
    ({ x: b.x[e], y: b.y[e], z: b.z[e] } = body.translation());
    ({ x: b.qx[e], y: b.qy[e], z: b.qz[e], w: b.qw[e] } = body.rotation());
    ({ x: b.vx[e], y: b.vy[e], z: b.vz[e] } = body.linvel());
    ({ x: b.spinX[e], y: b.spinY[e], z: b.spinZ[e] } = body.angvel());
  }
}

/** The other way: a client sets its own Rapier from what the server sent, and predicts from there. */
function sync({ bodies }: Physics, w: View<TumbleSchema>): void {
  const b = w.Body;
  const present = new Set<number>();
  for (const e of w.query(b)) {
    const body = bodies[b.index[e]];
    present.add(b.index[e]);
    const moves = b.vx[e] !== 0 || b.vy[e] !== 0 || b.vz[e] !== 0;
    body.setTranslation({ x: b.x[e], y: b.y[e], z: b.z[e] }, moves);
    body.setRotation({ x: b.qx[e], y: b.qy[e], z: b.qz[e], w: b.qw[e] }, moves);
    body.setLinvel({ x: b.vx[e], y: b.vy[e], z: b.vz[e] }, moves);
    body.setAngvel({ x: b.spinX[e], y: b.spinY[e], z: b.spinZ[e] }, moves);
  }
  bodies.forEach((body, index) => body.setEnabled(present.has(index)));
}

function paint(w: World): void {
  const { x, y, z } = w.Body;
  for (const ball of w.query(w.Ball)) {
    for (const crate of w.query(w.Crate)) {
      const [dx, dy, dz] = [x[crate] - x[ball], y[crate] - y[ball], z[crate] - z[ball]];
      if (dx * dx + dy * dy + dz * dz < PAINT_REACH * PAINT_REACH) w.Crate.painter[crate] = w.owner(ball);
    }
  }
}

function catchFallen(w: World): void {
  for (const ball of w.query(w.Ball)) {
    if (w.Body.y[ball] > FALLEN_Y) continue;
    const player = w.owner(ball);
    dropBall(w, player);
    ({ x: w.Body.x[ball], y: w.Body.y[ball], z: w.Body.z[ball] } = startOf(player));
    w.teleported(ball);
  }
  for (const crate of w.query(w.Crate)) {
    if (w.Body.y[crate] > FALLEN_Y) continue;
    const player = w.Crate.painter[crate];
    if (player !== NO_PLAYER) w.player.score[player]++;
    bodyOf(w, crate).setEnabled(false);
    w.despawn(crate);
  }
}

function keepTime(w: World): void {
  w.match.secondsLeft = Math.max(0, Math.ceil(w.options.seconds - w.tick * w.dt));
  if (w.match.secondsLeft === 0 || w.count(w.Crate) === 0) w.finish();
}

export default defineGame(schema, {
  prepare: loadEngine,
  attachment: {
    create: (w): Physics => createPhysics(w.dt),
    save: ({ world }) => world.takeSnapshot(),
    load: loadPhysics,
    sync,
    free: ({ world }) => world.free(),
  },
  start(w) {
    CRATES.forEach((point, crate) => w.spawn({ Body: { index: PLAYERS + crate, ...point }, Crate: {} }));
  },
  join(w, player) {
    w.spawn({ Body: { index: player - 1, ...startOf(player) }, Ball: {} }, player);
    dropBall(w, player);
  },
  leave(w, player) {
    w.attachment.bodies[player - 1].setEnabled(false);
    for (const ball of w.query(w.Ball)) if (w.owner(ball) === player) w.despawn(ball);
  },
  systems: [predicted(steer), predicted(simulate), paint, catchFallen, keepTime],
});
