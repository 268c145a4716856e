import type { Game, Layout, Schema } from '#core/sim';

/** The optional `about` export of `rules.ts`. */
export interface About {
  /** Default: the game's id. */
  readonly title: string;
  readonly description: string;
  readonly controls: string;
  /** Shown in place of `controls` on a touch screen, unless it is empty. */
  readonly touchControls: string;
}

/** Rules as a thread runs them. */
export interface RulesBundle {
  /** Sixteen hexadecimal digits: the hash of the code. */
  readonly build: string;
  readonly code: string;
}

/** A game's folder, bundled and checked. */
export interface BuiltGame extends RulesBundle {
  /** The folder's name. */
  readonly id: string;
  readonly folder: string;
  /** The source map of `code`, with paths that are relative to the folder. */
  readonly map: string;
  readonly game: Game;
  /** Plain JSON, with the catalogue. */
  readonly schema: Schema;
  readonly layout: Layout;
  readonly about: About;
  /** Whether some player is sent less than another: it has `interest`, or an `ownerOnly` or `teamOnly` field. */
  readonly hidesState: boolean;
  /** What a tick of its rules took in the start-up check, if it had one. */
  checkedTickMs?: number;
  readonly hasView: boolean;
  /** `bot.ts` for the match's thread, if the schema has `bots`. It is no part of the build, so replays do not need it. */
  readonly bot: RulesBundle | undefined;
  /** The author's half of the browser's module. */
  readonly browserCode: string;
  /** Changes whenever the browser's module does, so it belongs in that module's URL. */
  readonly browserVersion: string;
  /** The only part of the folder that may be served. It need not exist. */
  readonly assetsFolder: string;
  /** Rewrites the positions in a stack trace to the author's own files and lines. */
  mapStack(stack: string): string;
}

/** One self-contained ES module that exports `game` and, if there is one, `view`. */
export interface BrowserModule {
  readonly version: string;
  readonly code: string;
}

/** A mistake in a game's folder. The message is for its author, and needs no stack. */
export class BuildError extends Error {
  override name = 'BuildError';
}

export class MissingBuildError extends Error {
  override name = 'MissingBuildError';

  constructor(readonly build: string) {
    super(`Build ${build} of the rules is not kept here`);
  }
}
