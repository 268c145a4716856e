import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { LRUCache } from 'lru-cache';
import { compileSchema, type Game } from '#core/sim';
import { browserVersion, linkForBrowser } from './browser.js';
import { digest, isDigest } from './digest.js';
import { bundledGameFolders, packageVersion } from './folders.js';
import { buildGame } from './game.js';
import { MAX_CACHED_BROWSER_MODULES } from './limits.js';
import { loadRules, scriptName } from './load.js';
import { stackMapper } from './stack.js';
import { type BrowserModule, BuildError, type BuiltGame, MissingBuildError } from './types.js';

const RULES_FILE = 'rules.cjs';
const MAP_FILE = 'rules.map';
/** Games with the same rules share a build, but not its view. An id may be any text. */
const browserFile = (gameId: string): string => `browser-${digest(gameId)}.js`;
/** A build outlives an upgrade of Roomkeep, whose check may be stricter. */
const passedFile = (): string => `passed-check-${packageVersion()}`;

/** Keeps the builds that were served, by hash, so that their replays still play. Several processes may share the folder. */
export class BuildStore {
  /** By build and id. */
  private readonly served = new Map<string, BuiltGame>();
  /** By version. */
  private readonly linked = new LRUCache<string, Promise<string>>({ max: MAX_CACHED_BROWSER_MODULES });

  constructor(private readonly folder: string) {}

  async add(gameFolder: string): Promise<BuiltGame> {
    const game = await buildGame(gameFolder);
    await this.keep(game);
    this.served.set(`${game.build} ${game.id}`, game);
    return game;
  }

  /** The games by id. With no folders, the bundled ones. */
  async addAll(gameFolders: readonly string[] = []): Promise<Map<string, BuiltGame>> {
    const folders = gameFolders.length > 0 ? gameFolders : [...(await bundledGameFolders()).values()];
    const games = new Map<string, BuiltGame>();
    for (const game of await Promise.all(folders.map((folder) => this.add(folder)))) {
      const other = games.get(game.id);
      if (other && other.folder !== game.folder) {
        throw new BuildError(`${other.folder} and ${game.folder} would both have the id "${game.id}": rename one`);
      }
      games.set(game.id, game);
    }
    return games;
  }

  /**
   * Removes the builds that no process has served for this long. Each marks its own when it calls this. One that
   * `stillNeeded` names is kept for as long again; it is asked only if there is something to remove.
   */
  async prune(unservedMs: number, stillNeeded: () => Promise<ReadonlySet<string>>): Promise<void> {
    let needed;
    for (const game of this.served.values()) await this.keep(game);
    // There is no folder until the first build is kept.
    if (!existsSync(this.folder)) return;
    for (const build of (await readdir(this.folder)).filter(isDigest)) {
      const folder = join(this.folder, build);
      // Another process may have removed it meanwhile.
      const marked = await stat(folder).catch(() => undefined);
      if (!marked || Date.now() - marked.mtimeMs <= unservedMs) continue;
      needed ??= await stillNeeded();
      if (needed.has(build)) await utimes(folder, new Date(), new Date());
      else await rm(folder, { recursive: true, force: true });
    }
  }

  /** Whether any process has found this build sound. */
  hasPassedCheck(build: string): boolean {
    return existsSync(join(this.folder, build, passedFile()));
  }

  /** Never rejects: without the note, the build is only checked again. */
  async notePassedCheck(build: string, tickMs?: number): Promise<void> {
    await Promise.allSettled([this.write(build, passedFile(), `${tickMs ?? ''}`)]);
  }

  /** What a tick took in the check that the build passed. */
  async checkedTickMs(build: string): Promise<number | undefined> {
    const tickMs = Number(await this.read(build, passedFile()).catch(() => ''));
    return tickMs > 0 && tickMs < Infinity ? tickMs : undefined;
  }

  async rules(build: string): Promise<Game> {
    return loadRules({ build, code: await this.code(build) }).game;
  }

  /** An earlier build of a served game, as a thread can run it. Undefined if it is not kept. */
  async earlier(current: BuiltGame, build: string): Promise<BuiltGame | undefined> {
    const code = await this.code(build).catch(() => undefined);
    if (code === undefined) return undefined;
    const { game } = loadRules({ build, code });
    const { schema } = game;
    return { ...current, build, code, game, schema, layout: compileSchema(schema), mapStack: (stack) => stack };
  }

  private async code(build: string): Promise<string> {
    const served = [...this.served.values()].find((game) => game.build === build);
    const code = served?.code ?? (await this.read(build, RULES_FILE));
    if (digest(code) !== build) throw new BuildError(`${join(this.folder, build, RULES_FILE)} is damaged`);
    return code;
  }

  /** The frames of a stack trace that lie in a kept build, with the author's files, relative to the game's folder. */
  async authorsFrames(build: string, stack: string): Promise<string[]> {
    const map = await this.read(build, MAP_FILE).catch(() => undefined);
    if (!map) return [];
    const folder = resolve('.');
    const mapStack = stackMapper(folder, scriptName(build), map);
    const frames = stack.split('\n').filter((line) => line.includes(scriptName(build)));
    try {
      return frames.map((frame) => mapStack(frame).replace(folder + sep, ''));
    } catch {
      // A damaged map costs only the author's lines.
      return frames;
    }
  }

  /** Linked on first use, which takes about a second. */
  async browserModule(gameId: string, build: string): Promise<BrowserModule> {
    const served = this.served.get(`${build} ${gameId}`);
    const authorsHalf = served?.browserCode ?? (await this.read(build, browserFile(gameId)));
    const version = served?.browserVersion ?? browserVersion(authorsHalf);

    const code =
      this.linked.get(version) ??
      (served ? linkForBrowser(authorsHalf, served.folder) : this.linkOnce(build, version, authorsHalf));
    this.linked.set(version, code);
    try {
      return { version, code: await code };
    } catch (error) {
      this.linked.delete(version);
      throw error;
    }
  }

  /** Anyone may ask for more old builds than memory holds, and must not cost a second of linking each time. */
  private async linkOnce(build: string, version: string, authorsHalf: string): Promise<string> {
    const name = `linked-${version}.js`;
    const kept = await this.read(build, name).catch(() => undefined);
    if (kept) return kept;
    const code = await linkForBrowser(authorsHalf, undefined).catch(({ message }: Error) => {
      throw new BuildError(`The browser's code in ${join(this.folder, build)} cannot be linked. ${message}`);
    });
    await Promise.allSettled([this.write(build, name, code)]);
    return code;
  }

  private async keep({ id, build, code, map, browserCode }: BuiltGame): Promise<void> {
    const folder = join(this.folder, build);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await utimes(folder, new Date(), new Date());
    await this.write(build, RULES_FILE, code);
    await this.write(build, browserFile(id), browserCode);
    // If the source map cannot be written, a replay's crash only lacks its lines.
    await Promise.allSettled([this.write(build, MAP_FILE, map)]);
  }

  private async read(build: string, name: string): Promise<string> {
    if (!isDigest(build)) throw new MissingBuildError(build);
    try {
      return await readFile(join(this.folder, build, name), 'utf8');
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ENOENT' ? new MissingBuildError(build) : error;
    }
  }

  /** Leaves a file that is already right alone, so that a restart needs no room on the disk. */
  private async write(build: string, name: string, text: string): Promise<void> {
    if (text === (await this.read(build, name).catch(() => undefined))) return;
    const file = join(this.folder, build, name);
    const partial = `${file}.${randomUUID()}`;
    await writeFile(partial, text, { mode: 0o600 });
    await rename(partial, file);
  }
}
