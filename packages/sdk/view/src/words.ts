import type { RosterEntry } from '#core/session';
import type { Player } from '#core/sim';

/** The part of a view's context that knows who is who. */
export interface People {
  readonly player: Player;
  roster(): readonly RosterEntry[];
}

export const playerName = (context: People, player: number): string =>
  context.roster().find((entry) => entry.player === player)?.name ?? `Player ${player}`;

/** As a clock shows it: 2:05. */
export function formatSeconds(seconds: number): string {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}
