// `faulty`, at 200 ticks and sends a second.
import { defineGame } from 'roomkeep/game';
import faulty from '../faulty/rules.js';

const schema = { ...faulty.schema, tickRate: 200 };

export default defineGame(schema, faulty.rules);
