export { checkGame, type CheckReport } from './check.js';
