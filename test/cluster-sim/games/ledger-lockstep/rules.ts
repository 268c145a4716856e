import { ledgerGame } from '../ledger/ledger.js';

export default ledgerGame({
  lockstep: { delayMs: 200 },
  bots: { fillTo: 2, takeOver: true },
  queues: { ranked: { players: 2, rated: true, botsAfterMs: 8000 } },
});
