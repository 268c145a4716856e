export { default } from '../ledger-teams/bot.js';
