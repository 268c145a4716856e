export { playWithBot } from './bot.js';
export { SimulatedLink } from './link.js';
export { loadLockstep, Session, type SessionOptions } from './session.js';
export type * from './types.js';
export { copyState } from './state.js';
