import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import { dirname, join, parse, resolve } from 'node:path';
import { filesAbove } from '#server/builds';
import { MAX_TYPE_ERRORS } from './limits.js';

/** As `tsc --pretty false` prints one. Its further lines are indented. */
const DIAGNOSTIC = /^(\S.*)\((\d+),(\d+)\): error TS\d+: (.*(?:\r?\n .*)*)/gm;

/** Runs the project's own TypeScript over a game's folder, in another process, so that no build waits for it. */
export class TypeChecker {
  private running: AbortController | undefined;

  private constructor(
    private readonly folder: string,
    private readonly command: readonly string[],
  ) {
    process.on('exit', () => this.running?.abort());
  }

  /** Undefined unless the project has TypeScript and a tsconfig. It keeps its own files in `scratch`. */
  static open(folder: string, scratch: string): TypeChecker | undefined {
    const [tsconfig] = filesAbove(folder, 'tsconfig.json');
    const [manifest] = filesAbove(folder, 'node_modules/typescript/package.json');
    if (!tsconfig || !manifest) return undefined;
    const { bin } = JSON.parse(readFileSync(manifest, 'utf8')) as { bin: { tsc: string } };

    // The tsconfig may be that of a much larger project.
    const project = join(scratch, 'tsconfig.json');
    const compilerOptions = {
      noEmit: true,
      incremental: true,
      tsBuildInfoFile: join(scratch, 'types.tsbuildinfo'),
      rootDir: parse(folder).root,
      typeRoots: filesAbove(folder, 'node_modules/@types'),
    };
    const include = [join(folder, '**/*')];
    const exclude = ['**/node_modules', '**/test', '**/*.test.*', '**/*.config.*'].map((glob) => join(folder, glob));
    writeFileSync(project, JSON.stringify({ extends: tsconfig, compilerOptions, include, exclude }));
    return new TypeChecker(folder, [join(dirname(manifest), bin.tsc), '--project', project, '--pretty', 'false']);
  }

  /** The first errors, each with its file and line. Undefined if a newer call took over. */
  check(): Promise<string[] | undefined> {
    this.running?.abort();
    const { signal } = (this.running = new AbortController());
    return new Promise((settle) => {
      const { pid } = execFile(process.execPath, this.command, { cwd: this.folder, signal }, (_, output) => {
        const errors = Array.from(
          output.matchAll(DIAGNOSTIC),
          ([, file, line, column, text]) => `${resolve(this.folder, file)}:${line}:${column}: ${text}`,
        );
        settle(signal.aborted ? undefined : errors.slice(0, MAX_TYPE_ERRORS));
      });
      // The match that is being played comes first.
      if (pid) setPriority(pid, Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
    });
  }
}
