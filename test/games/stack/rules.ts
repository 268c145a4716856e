// Towers of boxes, a chain that swings, and a ball for each seat, all in Rapier. docs/physics.md is about this game.
import RAPIER from '@dimforge/rapier3d-deterministic-compat';
import { defineGame, defineSchema, fixed, initially, int, moving, predicted, predictedByAll } from 'roomkeep/game';
import type { Entity, View, WorldOf } from 'roomkeep/game';

export const about = { title: 'Stack', description: 'Knock the tower over.' };

const SEATS = 2;
const LINKS = 5;
const TOWER_BOXES = 8;

const along = moving(fixed(-500, 500, 0.001));
const speed = fixed(-500, 500, 0.001);
const turn = fixed(-1, 1, 0.0001);
const schema = defineSchema({
  players: { min: 1, max: SEATS },
  maxEntities: 1100,
  options: { towers: initially(1, int(1, 128)) },
  input: { push: int(-1, 1) },
  components: {
    Position: predictedByAll({ x: along, y: along, z: along }),
    Rotation: { x: turn, y: turn, z: turn, w: turn },
    Velocity: { x: speed, y: speed, z: speed },
    Spin: { x: speed, y: speed, z: speed },
  },
});
type Schema = typeof schema;
type World = WorldOf<Schema, RAPIER.World>;

/** The bodies that move are made in the order of their entities: the balls, the links and then the boxes. */
function create(w: View<Schema>): RAPIER.World {
  const physics = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
  physics.timestep = w.dt;
  physics.createCollider(RAPIER.ColliderDesc.cuboid(400, 0.5, 400).setTranslation(0, -0.5, 0));
  const add = (shape: RAPIER.ColliderDesc, x: number, y: number, z: number): RAPIER.RigidBody => {
    const body = physics.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z));
    physics.createCollider(shape, body);
    return body;
  };
  for (let seat = 1; seat <= SEATS; seat++) add(RAPIER.ColliderDesc.ball(0.5), -4 - 2 * seat, 0.5, 0.1);
  let last = physics.createRigidBody(RAPIER.RigidBodyDesc.fixed().setTranslation(-2, 10, 0));
  for (let link = 1; link <= LINKS; link++) {
    const joint = RAPIER.JointData.spherical({ x: 0, y: 0, z: 0 }, { x: 1, y: 0, z: 0 });
    physics.createImpulseJoint(joint, last, (last = add(RAPIER.ColliderDesc.ball(0.4), -2 - link, 10, 0)), true);
  }
  for (let box = 0; box < TOWER_BOXES * w.options.towers; box++) {
    add(RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5), 0, 0.5 + (box % TOWER_BOXES), 3 * Math.floor(box / TOWER_BOXES));
  }
  return physics;
}

const bodiesOf = (physics: RAPIER.World): RAPIER.RigidBody[] =>
  physics.bodies.getAll().filter((body) => body.isDynamic());

function sync(physics: RAPIER.World, w: View<Schema>): void {
  const bodies = bodiesOf(physics);
  for (const entity of w.query(w.Position)) {
    const body = bodies[entity - 1];
    const vector = ({ x, y, z }: Record<'x' | 'y' | 'z', Readonly<Record<Entity, number>>>) => ({
      x: x[entity],
      y: y[entity],
      z: z[entity],
    });
    body.setTranslation(vector(w.Position), true);
    body.setRotation({ ...vector(w.Rotation), w: w.Rotation.w[entity] }, true);
    body.setLinvel(vector(w.Velocity), true);
    body.setAngvel(vector(w.Spin), true);
  }
}

function simulate(w: World): void {
  const bodies = bodiesOf(w.attachment);
  for (const player of w.players()) {
    const { push } = w.input(player);
    if (push !== 0) bodies[player - 1].applyImpulse({ x: push / 2, y: 0, z: 0 }, true);
  }
  w.attachment.step();
  for (const entity of w.query(w.Position)) {
    const body = bodies[entity - 1];
    w.add(entity, {
      Position: body.translation(),
      Rotation: body.rotation(),
      Velocity: body.linvel(),
      Spin: body.angvel(),
    });
  }
}

export default defineGame(schema, {
  prepare: () => RAPIER.init(),
  attachment: {
    create,
    save: (physics) => physics.takeSnapshot(),
    load: (bytes) => RAPIER.World.restoreSnapshot(bytes),
    sync,
    free: (physics) => physics.free(),
  },
  start(w) {
    for (const body of bodiesOf(w.attachment)) w.spawn({ Position: body.translation() });
  },
  systems: [predicted(simulate)],
});
