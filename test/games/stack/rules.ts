// A tower of boxes, a chain that swings into it and a ball for each player, all in Rapier.
import RAPIER from '@dimforge/rapier3d-deterministic-compat';
import { defineGame, defineSchema, fixed, initially, int, moving } from 'roomkeep/game';
import type { Player, WorldOf } from 'roomkeep/game';

export const about = { title: 'Stack', description: 'Knock the tower over.' };

const TOWER_BOXES = 8;
const LINKS = 5;

const along = moving(fixed(-500, 500, 0.001));
const schema = defineSchema({
  players: { min: 1, max: 4 },
  maxEntities: 1100,
  options: { towers: initially(1, int(1, 128)) },
  input: { push: int(-1, 1) },
  components: { Body: { x: along, y: along, z: along }, Ball: {} },
});
type World = WorldOf<typeof schema, RAPIER.World>;

/** A body's handle is two 32-bit halves read as a float, so it fits no field. Bodies are paired with entities by order. */
function bodiesOf(physics: RAPIER.World): RAPIER.RigidBody[] {
  return physics.bodies.getAll().filter((body) => body.isDynamic());
}

function add(w: World, shape: RAPIER.ColliderDesc, x: number, y: number, z: number, owner?: Player): RAPIER.RigidBody {
  const body = w.attachment.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z));
  w.attachment.createCollider(shape, body);
  w.spawn({ Body: { x, y, z }, Ball: owner ? {} : undefined }, owner);
  return body;
}

function simulate(w: World): void {
  const bodies = bodiesOf(w.attachment);
  for (const ball of w.query(w.Ball)) {
    const { push } = w.input(w.owner(ball));
    if (push !== 0) bodies[ball - 1].applyImpulse({ x: push / 2, y: 0, z: 0 }, true);
  }
  w.attachment.step();
  for (const entity of w.query(w.Body)) {
    const { x, y, z } = bodies[entity - 1].translation();
    w.add(entity, { Body: { x, y, z } });
  }
}

export default defineGame(schema, {
  prepare: () => RAPIER.init(),
  attachment: {
    create() {
      const physics = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
      physics.createCollider(RAPIER.ColliderDesc.cuboid(400, 0.5, 400).setTranslation(0, -0.5, 0));
      return physics;
    },
    save: (physics) => physics.takeSnapshot(),
    load: (bytes) => RAPIER.World.restoreSnapshot(bytes),
    free: (physics) => physics.free(),
  },
  start(w) {
    for (let box = 0; box < TOWER_BOXES * w.options.towers; box++) {
      add(
        w,
        RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5),
        0,
        0.5 + (box % TOWER_BOXES),
        3 * Math.floor(box / TOWER_BOXES),
      );
    }
    let last = w.attachment.createRigidBody(RAPIER.RigidBodyDesc.fixed().setTranslation(-2, 10, 0));
    for (let link = 1; link <= LINKS; link++) {
      const body = add(w, RAPIER.ColliderDesc.ball(0.4), -2 - link, 10, 0);
      const joint = RAPIER.JointData.spherical({ x: 0, y: 0, z: 0 }, { x: 1, y: 0, z: 0 });
      w.attachment.createImpulseJoint(joint, last, body, true);
      last = body;
    }
  },
  join(w, player) {
    add(w, RAPIER.ColliderDesc.ball(0.5), -4 - 2 * player, 0.5, 0.1, player);
  },
  leave() {},
  systems: [simulate],
});
