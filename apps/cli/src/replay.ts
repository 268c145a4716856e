import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  authorsPart,
  buildGame,
  BuildStore,
  type BuiltGame,
  bundledGameFolders,
  MissingBuildError,
} from '#server/builds';
import { describeReplay, type ReplayInfo, verifyReplay } from '#core/record';
import { type Game, prepareGame } from '#core/sim';
import { variable, withHome } from './flags.js';
import { Failure, table } from './terminal.js';

interface Flags {
  game?: string;
  dataDir?: string;
  json?: boolean;
}

const read = (file: string): Promise<Uint8Array> =>
  readFile(file).catch((error: Error) => Promise.reject(new Failure(`cannot read the replay: ${error.message}`)));

/** A replay may come from anyone, and its control characters must not reach the terminal. */
const printable = (text: string): string => text.replace(/(?!\n)\p{Cc}/gu, '\uFFFD');

export async function info(file: string, flags: Flags): Promise<void> {
  const replay = describeReplay(await read(file));
  if (flags.json) return console.log(JSON.stringify(replay, null, 2));
  const { lastTick, gap, end } = replay;
  const seconds = Math.round(lastTick / replay.tickRate);
  const rows = [
    ['Room', replay.roomName],
    ['Started', new Date(replay.startedAt).toJSON() ?? 'unknown'],
    ['Length', `${Math.floor(seconds / 60)} min ${seconds % 60} s: ${lastTick} ticks at ${replay.tickRate} Hz`],
    ['Seed', replay.seed],
    ...Object.entries(replay.options).map(([name, value]) => ['Option', `${name} = ${value}`]),
    ...replay.builds.map(({ tick, build }) => ['Build', `${build}, from tick ${tick}`]),
    ...replay.names.map(({ tick, player, name }) => [`Player ${player}`, `${name}, from tick ${tick}`]),
    ...(gap ? [['Gap', `ticks ${gap.firstTick} to ${gap.lastTick} are missing`]] : []),
    [
      'End',
      end ? `${end.reason} on tick ${end.tick}${end.threw ? '; `replay verify` shows the error' : ''}` : 'not recorded',
    ],
  ];
  console.log(printable(table(['Game', replay.game], rows)));
}

export async function verify(file: string, flags: Flags): Promise<void> {
  const bytes = await read(file);
  const replay = describeReplay(bytes);
  const source = flags.game ? await buildGame(flags.game) : await bundledSource(replay);
  const dataDir = withHome(flags.dataDir ?? variable('dataDir') ?? '.roomkeep');
  const store = new BuildStore(join(dataDir, 'builds'));
  const games = new Map<string, Game>();
  for (const { build } of replay.builds) {
    games.set(
      build,
      source && (flags.game || source.build === build) ? source.game : await keptRules(store, dataDir, build),
    );
  }

  await Promise.all([...games.values()].map(prepareGame));
  const { ok, message, differsAt, matchingHashes, result, fault } = verifyReplay(bytes, (build) => games.get(build));
  if (!ok) process.exitCode = 1;
  if (flags.json) return console.log(JSON.stringify({ ok, message, differsAt, matchingHashes, result }, null, 2));
  const lines = [message];
  if (fault?.cause instanceof Error) {
    const { stack = '' } = fault.cause;
    if (source)
      lines.push(
        ...authorsPart(fault.cause, source.folder, source.mapStack)
          .split('\n')
          .filter((line) => /^\s+at /.test(line)),
      );
    for (const build of games.keys())
      if (build !== source?.build) lines.push(...(await store.authorsFrames(build, stack)));
  }
  if (flags.game && replay.builds.some(({ build }) => build !== source?.build)) {
    lines.push(`These rules are build ${source?.build}; the match ran ${[...games.keys()].join(', then ')}.`);
  }
  console.log(printable(lines.join('\n')));
}

async function bundledSource({ game }: ReplayInfo): Promise<BuiltGame | undefined> {
  const folder = (await bundledGameFolders()).get(game);
  return folder ? buildGame(folder) : undefined;
}

function keptRules(store: BuildStore, dataDir: string, build: string): Promise<Game> {
  return store.rules(build).catch((error: unknown) => {
    if (!(error instanceof MissingBuildError)) throw error;
    const advice = "give the server's --data-dir, or the game's folder with --game";
    throw new Failure(printable(`the replay needs build ${build}, which is missing from ${dataDir}: ${advice}`));
  });
}
