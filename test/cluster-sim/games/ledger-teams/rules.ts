import { ledgerGame } from '../ledger/ledger.js';

export default ledgerGame({
  teams: { count: 2 },
  bots: { fillTo: 3, takeOver: true },
  queues: { ranked: { players: 4, rated: true, botsAfterMs: 8000 } },
});
