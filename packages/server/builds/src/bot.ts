import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { bundleBot, bundleRoomBot } from './bundle.js';
import { digest } from './digest.js';
import { realGameFolder } from './folders.js';
import { evaluate, loadRoomBot, scriptName } from './load.js';
import { authorsPart, stackMapper } from './stack.js';
import { BuildError, type RulesBundle } from './types.js';

export interface LoadedBot<Bot> {
  readonly bot: Bot;
  /** The hash of its code. */
  readonly build: string;
  /** An error that the bot threw, with the author's own files and lines. */
  describeError(error: unknown): string;
}

/** The default export of the folder's `bot.ts`, if it has one. */
export async function loadBot<Bot>(path: string): Promise<LoadedBot<Bot> | undefined> {
  const folder = await realGameFolder(path);
  const file = join(folder, 'bot.ts');
  if (!existsSync(file)) return undefined;

  const { code, map, imports } = await bundleBot(folder);
  const build = digest(code);
  const script = scriptName(build);
  const mapStack = stackMapper(folder, script, map);
  const describeError = (error: unknown): string => authorsPart(error, folder, mapStack);

  let bot: unknown;
  try {
    // Imported from here, `roomkeep/…` is the server's own copy.
    const modules = new Map<string, unknown>();
    for (const name of imports) modules.set(name, await import(name));
    bot = evaluate(code, script, (name) => modules.get(name)).default;
  } catch (error) {
    throw new BuildError(`${file}: ${describeError(error)}`);
  }
  checkExport(file, bot);
  return { bot: bot as Bot, build, describeError };
}

/** The bot of a game whose schema has `bots`, and the function that maps its stack traces. */
export async function buildRoomBot(folder: string): Promise<{ bundle: RulesBundle; mapStack(stack: string): string }> {
  const file = join(folder, 'bot.ts');
  if (!existsSync(file))
    throw new BuildError(`${folder}: the schema has \`bots\`, so the game needs a bot.ts to play them`);
  const { code, map } = await bundleRoomBot(folder);
  const bundle = { build: digest(code), code };
  const mapStack = stackMapper(folder, scriptName(bundle.build), map);
  let bot: unknown;
  try {
    bot = loadRoomBot(bundle);
  } catch (error) {
    throw new BuildError(`${file}: ${authorsPart(error, folder, mapStack)}`);
  }
  checkExport(file, bot);
  return { bundle, mapStack };
}

function checkExport(file: string, bot: unknown): void {
  if (typeof bot !== 'function') throw new BuildError(`${file}: its default export must be a function`);
}
