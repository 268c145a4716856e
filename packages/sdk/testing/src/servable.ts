// A game whose tests pass must be one that `roomkeep serve` takes, so its own check is run on the game's folder.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { definitionStack, type Game, type Schema } from '#core/sim';

/** The path or the URL of a `rules.ts` in a stack trace. */
const RULES_FRAME = /(?:\(|at (?:async )?)((?:file:|\/|[A-Z]:).*[\\/]rules\.ts)(?:\?.*)?:\d+:\d+\)?$/m;
const AMBIENT = /\b(?:Math\.random|Date\.now|performance\.now)(?=\()|\bnew Date\b/;

/** By folder: why the game is refused, or an empty string. */
const verdicts = new Map<string, string>();

/** Throws what `roomkeep serve` would say of a game that it refuses. */
export function assertServable<S extends Schema>(game: Game<S>): void {
  const folder = folderOf(game);
  if (folder && !verdicts.has(folder)) verdicts.set(folder, checkFolder(folder));
  const refusal = folder ? verdicts.get(folder) : checkInline(game);
  if (refusal) throw new Error(`roomkeep serve would refuse this game. ${refusal}`);
}

function folderOf(game: { rules: object }): string | undefined {
  const [, place] = RULES_FRAME.exec(definitionStack(game)) ?? [];
  const file = place?.startsWith('file:') ? fileURLToPath(place) : place;
  return file && existsSync(file) ? dirname(file) : undefined;
}

function checkFolder(folder: string): string {
  const roomkeep = dirname(createRequire(import.meta.url).resolve('roomkeep/package.json'));
  // Roomkeep's own games have tests of their own for this.
  if (['apps', 'examples', 'packages', 'test'].some((own) => folder.startsWith(join(roomkeep, own) + sep))) return '';
  const command = [join(roomkeep, 'bin/roomkeep.js'), 'check', folder, '--short', '--json'];
  const { stdout, stderr } = spawnSync(process.execPath, command, { encoding: 'utf8' });
  if (!stdout) return stderr.replace(/^error: /, '').trim();
  const { problem } = JSON.parse(stdout) as { problem?: { kind: string; message: string } };
  return problem?.kind === 'hidden-state' ? problem.message : '';
}

/** A game that is written in the test itself has no folder to bundle, so only its own functions can be read. */
function checkInline<S extends Schema>({ rules }: Game<S>): string {
  for (const rule of Object.values(rules).flat() as unknown[]) {
    if (typeof rule !== 'function') continue;
    const [used] = AMBIENT.exec(String(rule)) ?? [];
    if (used) return `${rule.name || 'A system'} uses ${used}, which is not repeatable: use w.random() or w.tick`;
  }
  return '';
}
