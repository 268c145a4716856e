import type { RosterEntry } from '#core/session';
import type { Player } from '#core/sim';
import { playerColor, teamColor } from './colors.js';

/** The part of a view's context that knows who is who. */
export interface People {
  readonly player: Player;
  roster(): readonly RosterEntry[];
}

const entryOf = (context: People, player: number) => context.roster().find((entry) => entry.player === player);

/** A bot's name says that it is one. */
export function playerName(context: People, player: number): string {
  const { name = `Player ${player}`, bot = false } = entryOf(context, player) ?? {};
  return bot ? `${name} (bot)` : name;
}

/** The colour of a player's team, or their own where there are no teams. */
export function seatColor(context: People, player: number): number {
  const team = entryOf(context, player)?.team;
  return team ? teamColor(team) : playerColor(player);
}

/** As a clock shows it: 2:05. */
export function formatSeconds(seconds: number): string {
  const whole = Math.max(0, Math.ceil(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}
