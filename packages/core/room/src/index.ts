export * from './contract.js';
export { GameInstance } from './game-instance.js';
export { SaveSchedule } from './save-schedule.js';
