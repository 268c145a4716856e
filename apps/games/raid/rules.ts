import { defineGame, predicted } from 'roomkeep/game';
import { schema } from './schema.js';
import { collide } from './systems/collision.js';
import { join, respawnShips, start } from './systems/crew.js';
import { applyDamage } from './systems/damage.js';
import { decideMatch, destroyTheDead, expireHazards, expireMissiles } from './systems/destruction.js';
import { readInput } from './systems/input.js';
import { steerMonsters } from './systems/monsters.js';
import { moveHazards, moveShipsAndMissiles } from './systems/movement.js';
import { spawnWaves } from './systems/waves.js';

export const about = {
  title: 'Raid',
  description: 'Fly with up to three friends through five sectors of the swarm, and face its queen in the last.',
  controls: 'Arrows or WASD to fly, Space to fire, X or Shift for a bomb',
  touchControls: 'Drag on the left to fly. Your ship fires by itself, and Bomb clears the screen.',
};

export default defineGame(schema, {
  start,
  join,
  systems: [
    predicted(readInput),
    steerMonsters,
    predicted(moveShipsAndMissiles),
    moveHazards,
    collide,
    applyDamage,
    predicted(expireMissiles),
    expireHazards,
    destroyTheDead,
    decideMatch,
    spawnWaves,
    respawnShips,
  ],
});
