import { cos, sin } from 'roomkeep/game';
import type { Entity } from 'roomkeep/game';
import { FULL_TILT, LIFETIME_CYCLE, MISSILE, SHIP, VOLLEYS } from '../figures.js';
import type { World } from '../schema.js';

const NOSE = 14;

export function readInput(w: World): void {
  const { Ship, Position, Thrust } = w;
  for (const ship of w.query(Ship)) {
    const player = w.owner(ship);
    const { dx, dy, fire, bomb } = w.input(player);
    const speed = SHIP.speed / Math.max(FULL_TILT, Math.sqrt(dx * dx + dy * dy));
    Thrust.x[ship] = dx * speed;
    Thrust.y[ship] = dy * speed;

    if (Ship.reload[ship] > 0) Ship.reload[ship]--;
    if (fire && Ship.reload[ship] === 0) fireVolley(w, ship);

    Ship.bombing[ship] = bomb && Ship.bombs[ship] > 0 ? 1 : 0;
    if (Ship.bombing[ship]) {
      Ship.bombs[ship]--;
      w.emit.bombed({ x: Position.x[ship], y: Position.y[ship], by: player });
    }

    // Counted down here, where the owner predicts it, so that its running out is no surprise to correct.
    if (Ship.shield[ship] > 0) Ship.shield[ship]--;
  }
}

function fireVolley(w: World, ship: Entity): void {
  w.Ship.reload[ship] = SHIP.reload;
  for (const [offset, rotation] of VOLLEYS[w.Ship.power[ship]]) {
    w.spawn(
      {
        Missile: {},
        Position: { x: w.Position.x[ship] + NOSE, y: w.Position.y[ship] + offset, rotation },
        Thrust: { x: cos(rotation) * MISSILE.speed, y: sin(rotation) * MISSILE.speed },
        Lifetime: { endsAt: (w.tick + MISSILE.lifetime) % LIFETIME_CYCLE },
      },
      w.owner(ship),
    );
  }
}
