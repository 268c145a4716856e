export { loadBot, type LoadedBot } from './bot.js';
export { linkForDebugging } from './browser.js';
export { checkGame, type CheckReport } from './check/check.js';
export { bundledGameFolders, packageFolder, realGameFolder } from './folders.js';
export { buildGame } from './game.js';
export { copyInStack, loadRules } from './load.js';
export { authorsPart, stackMapper } from './stack.js';
export { BuildStore } from './store.js';
export * from './types.js';
