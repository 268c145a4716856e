export { playWithBot } from './bot.js';
export { SimulatedLink } from './link.js';
export { encodeInput, prepareCommand } from './requests.js';
export { Session } from './session.js';
export type * from './types.js';
export { copyState } from './state.js';
export { syncClassOf, type SyncClass } from './sync.js';
