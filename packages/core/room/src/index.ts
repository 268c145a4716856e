export * from './contract.js';
export { GameInstance } from './game-instance.js';
