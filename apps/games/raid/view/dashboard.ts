import type { Scene, ViewContext } from 'roomkeep/client';
import { playerColor } from 'roomkeep/view';
import type { Hud } from 'roomkeep/view';
import { Kind, multiplier, POINTS_PER_SPARE_SHIP, SHIP, VOLLEYS } from '../figures.js';
import { SECTORS } from '../level.js';
import type { Raid } from '../schema.js';
import { MONSTER_COLORS } from './art.js';

const pips = (filled: number, total: number) => '●'.repeat(filled) + '○'.repeat(total - filled);

/** Returns the function that keeps the score, the ship's state and the queen's health up to date. */
export function createDashboard(context: ViewContext<Raid>, hud: Hud): (w: Scene<Raid>) => void {
  const score = hud.text('top-left', 1.7);
  const progress = hud.text('top-left', 0.85);
  const hull = hud.text('top-left');
  const arms = hud.text('top-left', 0.85);
  const queenName = hud.text('bottom', 0.85);
  const queenHealth = hud.bar('bottom', 22);
  const victoryBonus = hud.text('bottom', 1.2);
  const notice = hud.text('center', 1.2);

  return (w) => {
    const { player } = context;
    const { lives, sector, won } = w.match;
    const bonus = player ? multiplier(w.player.streak[player]) : 1;
    score.set(`${w.match.score.toLocaleString()}${bonus > 1 ? `  ×${bonus}` : ''}`);
    progress.set(`Sector ${sector} of ${SECTORS.length} · ${lives} spare ${lives === 1 ? 'ship' : 'ships'}`, 0xb9c4e6);

    const ship = [...w.query(w.Ship)].find((ship) => w.owner(ship) === player);
    const health = ship ? w.Health.left[ship] : 0;
    hull.set(ship ? `Hull ${pips(health, SHIP.health)}` : null, health > 1 ? playerColor(player) : 0xff5a4a);
    arms.set(
      ship ? `Power ${pips(w.Ship.power[ship] + 1, VOLLEYS.length)} · Bombs ${w.Ship.bombs[ship]}` : null,
      0xb9c4e6,
    );
    const down = player && !ship && !won && w.player.deaths[player] > 0;
    const crewFlies = w.count(w.Ship) > 0;
    notice.set(
      down
        ? lives
          ? 'Launching a spare ship…'
          : crewFlies
            ? 'No spare ships. Your crew flies on.'
            : 'The swarm wins.'
        : null,
    );

    const bonusPoints = won * lives * POINTS_PER_SPARE_SHIP;
    victoryBonus.set(bonusPoints ? `+${bonusPoints.toLocaleString()} for spare ships` : null, 0xffd23e);

    const queen = [...w.query(w.Monster)].find((monster) => w.Monster.kind[monster] === Kind.Queen);
    queenName.set(queen ? SECTORS.at(-1)!.name : null, MONSTER_COLORS[Kind.Queen]);
    queenHealth.set(queen ? w.Health.left[queen] / w.Health.full[queen] : null, MONSTER_COLORS[Kind.Queen]);
  };
}
