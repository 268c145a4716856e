import { ledgerGame } from '../ledger/ledger.js';

export default ledgerGame({ lockstep: { delayMs: 200 } });
