import type { Bot } from 'roomkeep/client';
import type game from './rules.js';

/** Never scores, so that a test decides who wins. */
const bot: Bot<typeof game.schema> = () => () => {};
export default bot;
