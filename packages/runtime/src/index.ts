export { GameInstanceManager } from './manager.js';
export * from './types.js';
