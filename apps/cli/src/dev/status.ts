// What `roomkeep dev` tells its pages.

/** `build` covers the schema too. `match` is the rules on the server; `page` is the view, or rules that it predicts. */
export type Source = 'build' | 'types' | 'check' | 'match' | 'page' | 'bot';

export interface Problem {
  readonly source: Source;
  readonly title: string;
  /** With paths relative to the game's folder. */
  readonly message: string;
  /** The author's lines around the first place that it names. */
  readonly excerpt: string;
}

export interface DevStatus {
  /** The last that built. */
  readonly build: string | undefined;
  /** Changes with anything that a page loads: rules, view or assets. */
  readonly revision: number;
  readonly problems: readonly Problem[];
  /** How many each room has, by its id. */
  readonly bots: Readonly<Record<string, number>>;
}
