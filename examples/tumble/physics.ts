// Rapier's world, which is the match's attachment. It has a body for every ball and crate that there can be, in a
// fixed order, so that an entity names its body by number and a snapshot of Rapier's is all that must be saved.
import RAPIER from '@dimforge/rapier3d-deterministic-compat';
import { BALL_RADIUS, CRATE_SIZE, CRATES, FLOOR_RADIUS, PLAYERS } from './level.js';

export interface Physics {
  readonly world: RAPIER.World;
  /** The balls, by player from 0, and then the crates. */
  readonly bodies: RAPIER.RigidBody[];
}

const withBodies = (world: RAPIER.World): Physics => ({ world, bodies: world.bodies.getAll() });

export const loadEngine = (): Promise<void> => RAPIER.init();

export function createPhysics(dt: number): Physics {
  const { ColliderDesc, RigidBodyDesc } = RAPIER;
  const world = new RAPIER.World({ x: 0, y: -20, z: 0 });
  world.timestep = dt;
  world.createCollider(ColliderDesc.cylinder(0.5, FLOOR_RADIUS).setTranslation(0, -0.5, 0));
  for (let ball = 0; ball < PLAYERS; ball++) {
    const body = RigidBodyDesc.dynamic().setEnabled(false).setLinearDamping(0.8).setAngularDamping(1.5);
    world.createCollider(ColliderDesc.ball(BALL_RADIUS).setMass(6).setRestitution(0.3), world.createRigidBody(body));
  }
  const half = CRATE_SIZE / 2;
  for (const { x, y, z } of CRATES) {
    const body = RigidBodyDesc.dynamic().setTranslation(x, y, z);
    world.createCollider(
      ColliderDesc.cuboid(half, half, half).setMass(1).setFriction(0.3),
      world.createRigidBody(body),
    );
  }
  return withBodies(world);
}

export const loadPhysics = (bytes: Uint8Array): Physics => withBodies(RAPIER.World.restoreSnapshot(bytes));
