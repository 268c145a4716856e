import { dirname, resolve, sep } from 'node:path';
import type { Bot } from 'roomkeep/client';
import { BuildError, checkGame, linkForDebugging, loadBot, type BuildStore, type BuiltGame } from '#server/builds';
import { coalesce } from '#server/cluster';
import type { Host } from '#server/host';
import { DevBots } from './bots.js';
import { firstPlace, isAuthors, Problems } from './problems.js';
import type { DevStatus } from './status.js';
import type { TypeChecker } from './type-checker.js';
import { FolderWatcher } from './watcher.js';

/** The last version of the game that built. */
export interface Version {
  readonly game: BuiltGame;
  /** For the page. */
  readonly module: { readonly code: string; readonly map: string };
}

interface Parts {
  readonly host: Host;
  readonly builds: BuildStore;
  /** The server's own. */
  readonly games: Map<string, BuiltGame>;
  readonly types: TypeChecker | undefined;
}

/** Keeps a server on the newest version of one game's folder, and knows what is wrong with it. */
export class DevServer {
  readonly problems: Problems;
  readonly bots: DevBots;
  readonly listeners = new Set<(status: DevStatus) => void>();
  current: Version | undefined;
  /** Pages are told of a version only once its matches have moved. */
  private announced: Pick<DevStatus, 'build' | 'revision'> = { build: undefined, revision: 0 };
  private readonly watcher: FolderWatcher;
  /** Where the game's files lie, which may be outside its folder. */
  private readonly sourceFolders = new Set<string>();
  /** Undefined while `bot.ts` does not load. */
  private botBuild: string | undefined;
  private readonly changedPaths: string[] = [];
  private checking: Promise<void> = Promise.resolve();

  /** `path` names the game, and `folder` is that with its links followed. */
  constructor(
    private readonly path: string,
    readonly folder: string,
    private readonly parts: Parts,
  ) {
    this.problems = new Problems(folder, () => this.publish());
    this.bots = new DevBots(parts.host, parts.games, {
      changed: () => this.publish(),
      threw: (description) => this.problems.report('bot', description),
    });
    this.watcher = new FolderWatcher(folder, (paths) => void this.rebuild(paths));
  }

  get status(): DevStatus {
    return { ...this.announced, problems: this.problems.all, bots: this.bots.counts };
  }

  rebuild(paths: string[]): Promise<void> {
    this.changedPaths.push(...paths);
    return this.buildChanges();
  }

  /** One build runs at a time, and the changes made meanwhile share the next. */
  private readonly buildChanges = coalesce(async () => {
    this.watcher.renew(this.sourceFolders);
    await this.build(this.changedPaths.splice(0)).catch((error: unknown) => this.fail('build', error));
    this.watcher.renew(this.sourceFolders);
  });

  private async build(changedPaths: string[]): Promise<void> {
    const startedMs = performance.now();
    const { builds, games, host } = this.parts;
    const last = this.current;
    const game = await builds.add(this.path);
    const module = await linkForDebugging(game);
    this.current = { game, module };
    games.set(game.id, game);
    this.noteSources(module.map);
    void this.checkTypes();

    await this.reloadBot().catch((error: unknown) => this.fail('bot', error));

    const newRules = game.build !== last?.game.build;
    if (!newRules && game.bot?.build !== last.game.bot?.build) await host.gamesChanged();
    const newAssets = changedPaths.some((path) => (path + sep).startsWith(game.assetsFolder + sep));
    const changed = newRules || newAssets || game.browserVersion !== last.game.browserVersion;
    if (!this.problems.clear('build') && !changed) return;
    if (newRules) {
      this.problems.clear('check', 'match');
      await host.gamesChanged();
      this.checking = this.checking.then(() => this.check(game)).catch((error: unknown) => this.fail('check', error));
    }
    if (changed) {
      this.problems.clear('page');
      this.announced = { build: game.build, revision: Date.now() };
      this.publish();
    }
    const restarts = last && newRules && (game.layout.lockstep || last.game.layout.lockstep);
    const seconds = ((performance.now() - startedMs) / 1000).toFixed(1);
    console.log(`Built ${game.id} in ${seconds} s.${restarts ? ' In lockstep, matches start again.' : ''}`);
  }

  private async reloadBot(): Promise<void> {
    const last = this.botBuild;
    this.botBuild = undefined;
    const script = await loadBot<Bot>(this.folder);
    this.botBuild = script?.build ?? 'none';
    if (this.botBuild === last) return;
    this.problems.clear('bot');
    this.bots.use(script);
  }

  private async check(game: BuiltGame): Promise<void> {
    const isCurrent = () => game.build === this.current?.game.build;
    if (!isCurrent()) return;
    const { problem } = await checkGame(game, { short: true });
    if (problem && isCurrent()) this.problems.report('check', problem.message);
  }

  private async checkTypes(): Promise<void> {
    const errors = await this.parts.types?.check();
    if (errors?.length) this.problems.report('types', errors.join('\n'));
    else if (errors && this.problems.clear('types')) console.log('The types are right again.');
  }

  private fail(source: 'build' | 'bot' | 'check', error: unknown): void {
    const text = error instanceof BuildError ? error.message : String((error as Error).stack);
    const place = firstPlace(text);
    if (place) this.sourceFolders.add(dirname(place.file));
    this.problems.report(source, text);
  }

  private noteSources(map: string): void {
    for (const source of (JSON.parse(map) as { sources: string[] }).sources) {
      const file = resolve(this.folder, decodeURIComponent(source));
      if (isAuthors(file, this.folder)) this.sourceFolders.add(dirname(file));
    }
  }

  private publish(): void {
    for (const listener of this.listeners) listener(this.status);
  }
}
