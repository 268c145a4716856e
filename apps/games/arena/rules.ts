import { defineGame, NO_PLAYER, predicted } from 'roomkeep/game';
import { collide, destroyShips } from './combat.js';
import { expire, fireWeapons, move, steer } from './flight.js';
import { chooseShips, resizeUniverse, respawn } from './launch.js';
import { schema, ticks } from './schema.js';
import type { World } from './schema.js';
import { interest } from './senses.js';

export const about = {
  title: 'Arena',
  description: 'Choose a ship and dogfight with up to 63 others. The first to the kill limit wins.',
  controls: 'Left and right turn, up accelerates, down brakes (or WASD). Space and Shift fire the two weapons.',
  touchControls: 'Drag on the left the way you want to fly. Fire and Special are the two weapons.',
};

/** The match ends at the kill limit or on time. Equal leaders draw. */
function judge(w: World): void {
  let leader = NO_PLAYER;
  let most = -1;
  for (const player of w.players()) {
    const kills = w.player.kills[player];
    if (kills >= most) leader = kills > most ? player : NO_PLAYER;
    most = Math.max(most, kills);
  }
  if (most < w.options.killLimit && w.tick < ticks(w.options.minutes * 60)) return;
  w.match.winner = leader;
  w.finish();
}

export default defineGame(schema, {
  systems: [
    resizeUniverse,
    chooseShips,
    respawn,
    predicted(steer),
    predicted(fireWeapons),
    predicted(move),
    predicted(expire),
    collide,
    destroyShips,
    judge,
  ],
  interest,
});
