import { ledgerGame } from './ledger.js';

export default ledgerGame({});
