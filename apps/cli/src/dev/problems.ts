import { readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { stripVTControlCharacters, styleText } from 'node:util';
import { packageFolder } from '#server/builds';
import { EXCERPT_LINES, MAX_EXCERPT_COLUMNS, MAX_MESSAGE_CHARACTERS } from './limits.js';
import type { Problem, Source } from './status.js';

const TITLES: Record<Source, string> = {
  build: 'The game does not build',
  types: 'TypeScript found a mistake',
  check: 'The check found a problem',
  match: 'The match crashed',
  page: 'The page threw',
  bot: 'The bot failed',
};
const FRAME = /^\s+at /;
/** An absolute path, with a line and a column. */
const PLACE = /(?:^|\(|at )((?:[A-Z]:\\|\/)(?:(?!: ).)*?):(\d+):(\d+)/m;

export interface SourcePosition {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Neither a dependency's nor the engine's. */
export function isAuthors(path: string, folder: string): boolean {
  const inside = path.split(folder).at(-1)!;
  return !inside.includes(`${sep}node_modules${sep}`) && !path.includes(`${packageFolder()}${sep}dist${sep}`);
}

export function firstPlace(text: string): SourcePosition | undefined {
  const [, file, line, column] = PLACE.exec(text) ?? [];
  return file ? { file, line: Number(line), column: Number(column) } : undefined;
}

/** The game's present problems, one from each source. Each is printed when it first appears. */
export class Problems {
  private readonly bySource = new Map<Source, Problem>();

  constructor(
    private readonly folder: string,
    private readonly changed: () => void,
  ) {}

  get all(): Problem[] {
    return [...this.bySource.values()];
  }

  /** A file is quoted from only if `located` names it, so text from a page must not be given there. */
  report(source: Source, text: string, located = text): void {
    const message = stripVTControlCharacters(this.withoutEngineFrames(text))
      .replaceAll(this.folder + sep, '')
      .slice(0, MAX_MESSAGE_CHARACTERS);
    const place = firstPlace(this.withoutEngineFrames(located));
    const problem = { source, title: TITLES[source], message, excerpt: place ? excerptAt(place) : '' };
    const last = this.bySource.get(source);
    if (last?.message === message && last.excerpt === problem.excerpt) return;
    // One faulty line may throw in the check, on the page and in the match. The match's report says the most.
    const echoes = this.all.filter(
      (other) =>
        other.source !== source && other.source !== 'types' && other.excerpt && other.excerpt === problem.excerpt,
    );
    if (echoes.length > 0 && (source === 'check' || source === 'page')) return;
    for (const echo of echoes) if (source === 'match') this.bySource.delete(echo.source);
    this.bySource.set(source, problem);
    const title = process.stderr.isTTY ? styleText('red', problem.title) : problem.title;
    console.error(`\n${[`${title}: ${message}`, problem.excerpt].filter(Boolean).join('\n\n')}\n`);
    this.changed();
  }

  /** Returns whether there was any. */
  clear(...sources: Source[]): boolean {
    const cleared = sources.filter((source) => this.bySource.delete(source)).length > 0;
    if (cleared) this.changed();
    return cleared;
  }

  private withoutEngineFrames(text: string): string {
    const keep = (line: string) => !FRAME.test(line) || (PLACE.test(line) && isAuthors(line, this.folder));
    return text.split('\n').filter(keep).join('\n');
  }
}

function excerptAt({ file, line, column }: SourcePosition): string {
  let lines: string[];
  try {
    lines = readFileSync(file, 'utf8').split(/\r?\n/);
  } catch {
    return '';
  }
  const first = Math.max(1, line - EXCERPT_LINES);
  const row = (gutter: string, text: string) =>
    `${gutter.padStart(6)} | ${text.slice(0, MAX_EXCERPT_COLUMNS)}`.trimEnd();
  const rows = lines.slice(first - 1, line + EXCERPT_LINES).flatMap((text, index) => {
    if (first + index !== line) return row(`${first + index}`, text);
    return [row(`> ${line}`, text), row('', `${text.slice(0, column - 1).replace(/\S/g, ' ')}^`)];
  });
  return rows.join('\n');
}
