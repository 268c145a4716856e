// Turns an author's files into single files of JavaScript. The engine is left out of each, so that a build outlives
// upgrades of the server and its hash names the author's code alone.
import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { BuildFailure, BuildOptions, Message, Plugin, StdinOptions } from 'esbuild';
import { filesAbove } from './folders.js';
import { MAX_REPORTED_ERRORS } from './limits.js';
import { packageOf } from './trust.js';
import { BuildError } from './types.js';

export interface Bundle {
  readonly code: string;
  /** A source map in JSON, whose paths are relative to the game's folder. Empty unless one was asked for. */
  readonly map: string;
  /** The modules that it still imports. */
  readonly imports: readonly string[];
}

/** Without these, the bytes would depend on where the folder lies. */
const REPRODUCIBLE: BuildOptions = { minifyWhitespace: true, legalComments: 'none' };

const NEUTRAL_COMPILER_OPTIONS = {
  alwaysStrict: false,
  experimentalDecorators: false,
  importsNotUsedAsValues: 'remove',
  preserveValueImports: false,
  useDefineForClassFields: true,
  verbatimModuleSyntax: false,
};

/** Libraries ask about it, and rules must get one answer on servers and in browsers. */
const NO_PROCESS = { process: 'undefined', 'process.env.NODE_ENV': '"production"' };

const FOR_A_THREAD: BuildOptions = { ...REPRODUCIBLE, format: 'cjs', banner: { js: '"use strict";' } };

/** `why` begins the refusal of any other entry point, and of Node's modules. */
const onlyTheGameApi = (why: string): Plugin => ({
  name: 'only-the-game-api',
  setup(build) {
    build.onResolve({ filter: /^(roomkeep(\/|$)|node:)/ }, ({ path }) =>
      path === 'roomkeep/game' ? { external: true } : { errors: [{ text: `${why}, so they cannot import "${path}"` }] },
    );
  },
});

/** The bundler would garble the texts of any other encoding, or stop at a byte that no editor shows. */
const refuseOtherEncodings: Plugin = {
  name: 'sources-are-utf-8',
  setup(build) {
    build.onLoad({ filter: /\.([cm]?[jt]sx?|json|txt)$/, namespace: 'file' }, async ({ path }) =>
      path.includes('node_modules') || isUtf8(await readFile(path))
        ? undefined
        : { errors: [{ text: 'save it as UTF-8', location: { file: path, line: 1 } }] },
    );
  },
};

const FOR_A_MATCH: BuildOptions = {
  ...FOR_A_THREAD,
  platform: 'neutral',
  mainFields: ['module', 'main'],
  sourcemap: 'external',
  sourcesContent: false,
};

export function bundleRules(folder: string, more?: BuildOptions): Promise<Bundle> {
  const plugins = [onlyTheGameApi('Rules run in browsers and replays too'), ...(more?.plugins ?? [])];
  return bundle(folder, { ...FOR_A_MATCH, entryPoints: ['./rules.ts'], ...more, plugins });
}

/** For the seats that a room fills itself. */
export function bundleRoomBot(folder: string): Promise<Bundle> {
  const plugins = [onlyTheGameApi("With `bots` in the schema, bots run in the match's thread")];
  return bundle(folder, { ...FOR_A_MATCH, entryPoints: ['./bot.ts'], plugins });
}

/** For a client that the command line runs. */
export function bundleBot(folder: string): Promise<Bundle> {
  return bundle(folder, {
    ...FOR_A_THREAD,
    entryPoints: ['./bot.ts'],
    platform: 'node',
    external: ['roomkeep/*'],
    sourcemap: 'external',
    sourcesContent: false,
  });
}

export function browserEntry(folder: string, hasView: boolean): StdinOptions {
  const exports = [`export { default as game } from './rules.ts';`];
  if (hasView) exports.push(`export { default as view } from './view.ts';`);
  return { contents: exports.join('\n'), resolveDir: folder };
}

/** The author's half of the browser's module. It takes milliseconds, since the renderer is linked in later. */
export function bundleForBrowser(folder: string, hasView: boolean): Promise<Bundle> {
  return bundle(folder, {
    ...REPRODUCIBLE,
    stdin: browserEntry(folder, hasView),
    format: 'esm',
    platform: 'browser',
    external: ['roomkeep/*', 'pixi.js'],
  });
}

export async function bundle(folder: string, options: BuildOptions): Promise<Bundle> {
  // Imported on use, because every match's thread imports this package and none of them bundles.
  const { build } = await import('esbuild');
  try {
    const { outputFiles, metafile } = await build({
      tsconfigRaw: tsconfigFor(folder),
      ...options,
      define: { ...(options.platform !== 'node' && NO_PROCESS), ...options.define },
      plugins: [...(options.plugins ?? []), refuseOtherEncodings],
      absWorkingDir: folder,
      bundle: true,
      target: 'es2022',
      outfile: 'bundle.js',
      write: false,
      metafile: true,
      logLevel: 'silent',
    });
    const textOf = (name: string): string => outputFiles.find(({ path }) => path.endsWith(name))?.text ?? '';
    const imports = new Set(metafile.outputs['bundle.js'].imports.map(({ path }) => path));
    return { code: textOf('bundle.js'), map: textOf('bundle.js.map'), imports: [...imports] };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const reports = errors.slice(0, MAX_REPORTED_ERRORS).map((message) => describe(folder, message));
    throw new BuildError(reports.join('\n'));
  }
}

/** The nearest tsconfig, for its `paths`. Its options that would change the code, and so the build's hash, are undone. */
function tsconfigFor(folder: string): string {
  const [file] = filesAbove(folder, 'tsconfig.json');
  return JSON.stringify(file ? { extends: file, compilerOptions: NEUTRAL_COMPILER_OPTIONS } : {});
}

const TOP_LEVEL_AWAIT =
  '`await` cannot be used at the top level. Rules wait in `prepare`, as in `prepare: () => RAPIER.init()`; a bot cannot wait';

function describe(folder: string, { text: bundlersText, location }: Message): string {
  const text = bundlersText.startsWith('Top-level await') ? TOP_LEVEL_AWAIT : bundlersText;
  // The generated entry point is no file of the author's. Its only mistake is a missing default export.
  if (!location || location.file === '<stdin>') return `${folder}: ${text}`;
  const library = text === TOP_LEVEL_AWAIT && packageOf(`/${location.file}`);
  if (library)
    return `${folder}: ${library} uses \`await\` at its top level. Use a build of it that has a function to await in \`prepare\`, often named "compat"`;
  return `${resolve(folder, location.file)}:${location.line}:${location.column + 1}: ${text}`;
}
