export { MACHINE_ID } from './machine.js';
export { GameInstanceManager } from './manager.js';
export type { ThreadedMatch } from './match.js';
export * from './types.js';
export { BUCKET_SECONDS } from './shared-counters.js';
