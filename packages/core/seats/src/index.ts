export * from './commands.js';
export type { SeatTimeouts } from './deadlines.js';
export { GROUP_WAIT_MS, HELD_ROOM_MS, MAX_SPECTATORS, MIN_RETURN_MS } from './limits.js';
export { kicked, seatParty, stillSaving, type JoinCommand, type Joiner } from './members.js';
export * from './state.js';
