// `tally` with all that a host keeps for a room besides its players: teams, bots, a history, and a world that sleeps.
import { defineGame } from 'roomkeep/game';
import tally from '../tally/rules.js';

export default defineGame(
  { ...tally.schema, teams: { count: 2 }, bots: { takeOver: true }, rewindMs: 250, persistent: true },
  tally.rules,
);
