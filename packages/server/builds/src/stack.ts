import { SourceMap, type SourceMapPayload } from 'node:module';
import { join, resolve } from 'node:path';

/** Returns a function that rewrites a script's positions in a stack trace to those of the author's files. */
export function stackMapper(folder: string, script: string, mapJson: string): (stack: string) => string {
  const positions = new RegExp(`${script}(?:#\\d+)?:(\\d+):(\\d+)`, 'g');
  let map: SourceMap | undefined;
  return (stack) =>
    stack.replace(positions, (position, line: string, column: string) => {
      map ??= parseMap(mapJson);
      const entry = map.findEntry(Number(line) - 1, Number(column) - 1);
      if (!('originalSource' in entry)) return position;
      const file = resolve(folder, decodeURIComponent(entry.originalSource));
      return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
    });
}

function parseMap(json: string): SourceMap {
  const payload = JSON.parse(json) as SourceMapPayload;
  // Node checks neither, and fills the heap for whatever has a large `length`.
  if (!Array.isArray(payload.sources) || typeof payload.mappings !== 'string') throw new Error('not a source map');
  return new SourceMap(payload);
}

/** Returns a function that gives the author's file, line and column for an offset in a bundle. */
export function placeAt(folder: string, code: string, mapJson: string): (offset: number) => string {
  const mapStack = stackMapper(folder, 'bundle', mapJson);
  return (offset) => {
    const lines = code.slice(0, offset).split('\n');
    return mapStack(`bundle:${lines.length}:${lines[lines.length - 1].length + 1}`);
  };
}

/** An error's message and the frames that lie in the author's folder. */
export function authorsPart(error: unknown, folder: string, mapStack: (stack: string) => string): string {
  if (!(error instanceof Error)) return String(error);
  const frames = mapStack(error.stack ?? '')
    .split('\n')
    .filter((line) => /^\s+at /.test(line) && line.includes(folder) && !line.includes(join(folder, 'node_modules')));
  return [error.message, ...frames].join('\n');
}
