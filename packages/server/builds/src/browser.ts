// Links the author's half of a browser's module with the server's engine and a renderer.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { browserEntry, bundle, type Bundle } from './bundle.js';
import { digest } from './digest.js';
import { packageFolder } from './folders.js';
import type { BuiltGame } from './types.js';

/** The packages that a view can reach. */
const LINKED_PACKAGES = /^(core|sdk)[\\/].*\.js$/;
/** Pixi writes its shader glue with `new Function` unless this module replaces it, and the page forbids that. */
const PIXI_WITHOUT_EVAL = `import 'pixi.js/unsafe-eval'; export * from 'pixi.js';`;

let engineDigest: string | undefined;

export function browserVersion(authorsHalf: string): string {
  engineDigest ??= digestEngine();
  return digest(authorsHalf, engineDigest);
}

/** Once, as the server starts. Reading so many small files through promises takes several times as long. */
function digestEngine(): string {
  const packages = join(packageFolder(), 'dist', 'packages');
  const built = readdirSync(packages, { recursive: true, encoding: 'utf8' })
    .filter((file) => LINKED_PACKAGES.test(file))
    .sort();
  const files = [join(packageFolder(), 'package.json'), ...built.map((file) => join(packages, file))];
  return digest(...files.map((file) => readFileSync(file, 'utf8')));
}

/** `gameFolder` is unknown for a build that is no longer served. */
export async function linkForBrowser(authorsHalf: string, gameFolder: string | undefined): Promise<string> {
  const server = packageFolder();
  const { code } = await bundle(server, {
    stdin: { contents: await withNamesKept(authorsHalf), resolveDir: server },
    format: 'esm',
    platform: 'browser',
    minify: true,
    tsconfigRaw: {},
    plugins: [onePixi(gameFolder ?? server, server)],
  });
  return code;
}

/** A fault names its system, so the author's functions keep their names through minifying. */
async function withNamesKept(code: string): Promise<string> {
  const { transform } = await import('esbuild');
  const named = (await transform(code, { keepNames: true, format: 'esm' })).code;
  // Systems are made at the top level. Naming the closures that they make later would slow every tick.
  return named.includes('var __name =') ? `${named}__name = (target) => target;` : named;
}

/** The same module in one step, unminified and with a source map that leads to the author's files. */
export function linkForDebugging({ folder, hasView }: BuiltGame): Promise<Bundle> {
  const server = packageFolder();
  return bundle(folder, {
    stdin: browserEntry(folder, hasView),
    format: 'esm',
    platform: 'browser',
    sourcemap: 'external',
    plugins: [serversEngine(server), onePixi(folder, server)],
  });
}

function serversEngine(server: string): Plugin {
  return {
    name: 'servers-engine',
    setup(build) {
      build.onResolve({ filter: /^roomkeep\// }, ({ path, kind, resolveDir }) =>
        resolveDir === server ? undefined : build.resolve(path, { kind, resolveDir: server }),
      );
    },
  };
}

/** Gives the view and `roomkeep/view` the same Pixi: the game's own if it has one, and otherwise the server's. */
function onePixi(gameFolder: string, server: string): Plugin {
  const namespace = 'pixi-without-eval';
  const asked = Symbol('asked by this plugin');
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: /^pixi\.js(\/|$)/ }, async ({ path, kind, pluginData, namespace: importer }) => {
        if (pluginData === asked) return undefined;
        if (path === 'pixi.js' && importer !== namespace) return { path, namespace };
        const own = await build.resolve(path, { kind, resolveDir: gameFolder, pluginData: asked });
        return own.errors.length === 0 ? own : build.resolve(path, { kind, resolveDir: server, pluginData: asked });
      });
      build.onLoad({ filter: /./, namespace }, () => ({ contents: PIXI_WITHOUT_EVAL }));
    },
  };
}
