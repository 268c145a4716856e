import type { Player } from '#core/sim';
import type { Hud, HudItem, Spot } from './hud.js';
import { type RosterContext, playerName, seatColor } from './players.js';

/** The few players with the highest scores. The last row is one's own if that is further down. */
export class Standings {
  private readonly rows: HudItem<string>[];

  constructor(
    hud: Hud,
    private readonly context: RosterContext,
    spot: Spot,
    rows = 4,
  ) {
    this.rows = Array.from({ length: rows }, () => hud.text(spot, 0.85));
  }

  /** Returns the players, highest score first. */
  set(players: readonly Player[], scores: Readonly<Record<Player, number>>): Player[] {
    const ranked = players.toSorted((a, b) => scores[b] - scores[a]);
    const ownRank = ranked.indexOf(this.context.player);
    this.rows.forEach((row, index) => {
      const rank = index === this.rows.length - 1 ? Math.max(index, ownRank) : index;
      const player = ranked[rank];
      if (!player) return row.set(null);
      // The marks keep a name that is written from right to left apart from the numbers beside it.
      const name = `\u2068${playerName(this.context, player)}\u2069`;
      row.set(`${rank + 1}. ${name}  ${scores[player]}`, rank === ownRank ? 0xffffff : seatColor(this.context, player));
    });
    return ranked;
  }
}
