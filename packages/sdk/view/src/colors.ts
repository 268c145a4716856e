const PLAYER_COLORS = [0x4cc9ff, 0xffb238, 0x6df08a, 0xff6fb5, 0xb28dff, 0xf4ef5a, 0xff6b57, 0x45e8d4];
const TEAM_COLORS = [0xff7a45, 0x3fb8ff, 0x6df08a, 0xd98bff];
const NOBODY_COLOR = 0xaab2c5;

/** A bright colour for a seat, on a dark background. They repeat after eight; `NO_PLAYER` is grey. */
export const playerColor = (player: number): number =>
  player ? PLAYER_COLORS[(player - 1) % PLAYER_COLORS.length] : NOBODY_COLOR;

/** The colour that the page gives a team. They repeat after four; `NO_TEAM` is grey. */
export const teamColor = (team: number): number => (team ? TEAM_COLORS[(team - 1) % TEAM_COLORS.length] : NOBODY_COLOR);

export const cssColor = (color: number, alpha = 1): string =>
  `rgb(${color >> 16} ${(color >> 8) & 255} ${color & 255} / ${alpha})`;
