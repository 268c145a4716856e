import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import { compileSchema, type Game, type Layout, type Schema, SchemaError } from '#core/sim';
import { buildRoomBot } from './bot.js';
import { browserVersion } from './browser.js';
import { bundleForBrowser, bundleRules } from './bundle.js';
import { refuseNondeterminism } from './determinism.js';
import { digest } from './digest.js';
import { realGameFolder } from './folders.js';
import { MAX_ABOUT_CHARACTERS, MAX_TOP_LEVEL_MS } from './limits.js';
import { loadRules, type RulesModule, scriptName } from './load.js';
import { authorsPart, placeAt, stackMapper } from './stack.js';
import { findInSchema } from './syntax.js';
import { type About, BuildError, type BuiltGame } from './types.js';

/** Bundles a game's folder and checks its rules. A mistake in it is a `BuildError`. */
export async function buildGame(path: string): Promise<BuiltGame> {
  const id = basename(resolve(path));
  const folder = await realGameFolder(path);
  const { code, map } = await bundleRules(folder);
  await refuseNondeterminism(folder);
  const build = digest(code);
  const mapStack = stackMapper(folder, scriptName(build), map);

  let described: ReturnType<typeof describe>;
  // A mistake in a schema is found deeper below the author's line than a stack reaches by default.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = Infinity;
  try {
    // `node:vm` is used only for its timeout, which can interrupt a loop.
    const context = { load: () => loadRules({ build, code }, 0, { isNew: true }) };
    const { game, about } = runInNewContext('load()', context, {
      timeout: MAX_TOP_LEVEL_MS,
      displayErrors: false,
    }) as RulesModule;
    described = describe(id, game, about);
  } catch (error) {
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') {
      throw new BuildError(`${join(folder, 'rules.ts')}: its top level, or that of an import, has an endless loop`);
    }
    const offset = error instanceof SchemaError ? findInSchema(code, error.field) : undefined;
    if (offset !== undefined)
      throw new BuildError(`${placeAt(folder, code, map)(offset)}: ${(error as Error).message}`);
    throw new BuildError(`${join(folder, 'rules.ts')}: ${authorsPart(error, folder, mapStack)}`);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }

  const bot = described.schema.bots && (await buildRoomBot(folder));
  const hasView = existsSync(join(folder, 'view.ts'));
  const { code: browserCode } = await bundleForBrowser(folder, hasView);
  return {
    id,
    folder,
    build,
    code,
    map,
    ...described,
    hasView,
    bot: bot?.bundle,
    browserCode,
    browserVersion: browserVersion(browserCode),
    assetsFolder: join(folder, 'assets'),
    mapStack: (stack) => mapStack(bot?.mapStack(stack) ?? stack),
  };
}

function describe(
  id: string,
  game: Game | undefined,
  about: unknown,
): Pick<BuiltGame, 'game' | 'schema' | 'layout' | 'about' | 'hidesState'> {
  if (!game?.schema || !game.rules) throw new Error('it must end with `export default defineGame(schema, rules)`');
  const layout = compileSchema(game.schema);
  return {
    game,
    schema: JSON.parse(JSON.stringify(game.schema)) as Schema,
    layout,
    about: checkAbout({ title: id, description: '', controls: '', touchControls: '' }, about ?? {}),
    hidesState: game.rules.interest !== undefined || hasPlayersSecret(layout),
  };
}

function hasPlayersSecret({ columns, match, player }: Layout): boolean {
  const fields = [...columns, ...match.fields, ...player.fields];
  return fields.some(({ visibility }) => visibility === 'owner' || visibility === 'team');
}

function checkAbout(defaults: About, about: unknown): About {
  const names = Object.keys(defaults).join(', ');
  if (typeof about !== 'object' || about === null) throw new Error(`about: must be an object with ${names}`);
  for (const [name, text] of Object.entries(about)) {
    if (!Object.hasOwn(defaults, name)) throw new Error(`about.${name}: is not one of ${names}`);
    if (typeof text !== 'string' || text.length > MAX_ABOUT_CHARACTERS) {
      throw new Error(`about.${name}: must be a text of at most ${MAX_ABOUT_CHARACTERS} characters`);
    }
  }
  return { ...defaults, ...about };
}
