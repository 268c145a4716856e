export * from './contract.js';
export { GameInstance } from './game-instance.js';
export { SaveSchedule } from './save-schedule.js';
export { CHECKPOINT_INTERVAL_MS, INCREMENT_INTERVAL_MS } from './limits.js';
