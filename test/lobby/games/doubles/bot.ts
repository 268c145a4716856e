import type { Bot } from 'roomkeep/client';

const bot: Bot =
  ({ command }) =>
  () =>
    command('point');

export default bot;
