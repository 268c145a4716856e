export { loadBot, type LoadedBot } from './bot.js';
export { bundledGameFolders, packageFolder } from './folders.js';
export { buildGame } from './game.js';
export { copyInStack, loadRules } from './load.js';
export { authorsPart } from './stack.js';
export { BuildStore } from './store.js';
export * from './types.js';
