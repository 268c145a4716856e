// Players' names and colours, as the page shows them.
import type { RosterEntry } from '#core/session';
import type { Player } from '#core/sim';

const PLAYER_COLORS = [0x4cc9ff, 0xffb238, 0x6df08a, 0xff6fb5, 0xb28dff, 0xf4ef5a, 0xff6b57, 0x45e8d4];
const TEAM_COLORS = [0xff7a45, 0x3fb8ff, 0x6df08a, 0xd98bff];
const NOBODY_COLOR = 0xaab2c5;

/** A bright colour for a seat, on a dark background. They repeat after eight; `NO_PLAYER` is grey. */
export const playerColor = (player: number): number =>
  player ? PLAYER_COLORS[(player - 1) % PLAYER_COLORS.length] : NOBODY_COLOR;

/** The colour that the page gives a team. They repeat after four; `NO_TEAM` is grey. */
export const teamColor = (team: number): number => (team ? TEAM_COLORS[(team - 1) % TEAM_COLORS.length] : NOBODY_COLOR);

/** The part of a view's context that has the roster. */
export interface RosterContext {
  readonly player: Player;
  roster(): readonly RosterEntry[];
}

const entryOf = (context: RosterContext, player: number) => context.roster().find((entry) => entry.player === player);

/** A bot's name says that it is one. */
export function playerName(context: RosterContext, player: number): string {
  const { name = `Player ${player}`, bot = false } = entryOf(context, player) ?? {};
  return bot ? `${name} (bot)` : name;
}

/** The colour of a player's team, or their own where there are no teams. */
export function seatColor(context: RosterContext, player: number): number {
  const team = entryOf(context, player)?.team;
  return team ? teamColor(team) : playerColor(player);
}
