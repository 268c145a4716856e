import { Command, InvalidArgumentError, Option } from 'commander';
import { ProgressLine } from '../terminal.js';
import type { BotPlan, BotRun } from './run.js';

const DEFAULT_PLAYERS = 4;
const PROGRESS_MS = 500;

interface Flags extends Omit<BotPlan, 'players' | 'options'> {
  readonly url: string;
  readonly game?: string;
  readonly players?: number;
  readonly option?: Record<string, number>;
  readonly json?: boolean;
}

function positive(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('It must be a number above 0.');
  return value;
}

function count(text: string): number {
  if (!/^\s*0*[1-9]\d*\s*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

function gameOption(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [name, value] = text.split('=').map((part) => part.trim());
  if (!name || !value || !Number.isFinite(Number(value))) throw new InvalidArgumentError('Write it as rocks=200.');
  return { ...earlier, [name]: Number(value) };
}

export function botsCommand(): Command {
  return new Command('bots')
    .description('play with bots, and report how they were served')
    .option('--url <url>', "the server's address", 'http://localhost:8080')
    .option('--game <id or folder>', "played by the folder's bot.ts if it is bundled or given, and otherwise at random")
    .option('--rooms <n>', 'rooms to create', count, 1)
    .option('--players <n>', `bots a room (default: ${DEFAULT_PLAYERS} if the game allows; 1 with --room)`, count)
    .option('--seconds <n>', 'how long to play once all have joined', positive, 30)
    .addOption(
      new Option('--transport <kind>', 'how to reach rooms').choices(['auto', 'udp', 'webrtc', 'ws']).default('auto'),
    )
    .option('--option <name=value>', "one of the game's options; may be repeated", gameOption)
    .addOption(new Option('--room <id>', 'join this room, and create none').conflicts(['rooms', 'option']))
    .option('--code <code>', 'the invitation code, if that room is private')
    .option('--password <password>', "the rooms' password")
    .option('--seed <n>', "for the bots' choices", count, 1)
    .option('--json', 'print the report as JSON')
    .action(async (flags: Flags, command: Command) => {
      const run = await prepare(flags).catch((error: Error) => command.error(`error: ${error.message}`));
      await play(run, flags.json === true);
    });
}

/** The SDK and the bundler are imported here, so that other commands start without them. */
async function prepare(flags: Flags): Promise<BotRun> {
  const { connect } = await import('roomkeep/client');
  const { findBotGame } = await import('./game.js');
  const { BotRun } = await import('./run.js');

  const lobby = connect(flags.url);
  const room = flags.room === undefined ? undefined : await lobby.room(flags.room, { code: flags.code });
  const name = flags.game ?? room?.game;
  if (name === undefined) {
    const served = (await lobby.games()).map(({ id }) => id).join(', ');
    throw new Error(`Name a game with --game (this server has ${served}) or a room with --room`);
  }
  const game = await findBotGame(lobby, name);
  if (room && room.game !== game.id) throw new Error(`Room ${room.id} plays ${room.game}, not ${game.id}`);

  const { minPlayers, maxPlayers } = game.layout;
  const players = flags.players ?? (room ? 1 : Math.min(Math.max(DEFAULT_PLAYERS, minPlayers), maxPlayers));
  if (players > maxPlayers) throw new Error(`${game.id} seats at most ${maxPlayers} players, not ${players}`);
  return new BotRun(lobby, game, { ...flags, players, options: flags.option ?? {} });
}

async function play(run: BotRun, json: boolean): Promise<void> {
  const { describeReport, progressLine, reportOn } = await import('./report.js');
  const progress = new ProgressLine();
  const timer = setInterval(() => progress.show(progressLine(run)), PROGRESS_MS);
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());

  await run.play(interrupted.signal);
  clearInterval(timer);
  progress.clear();

  const report = reportOn(run);
  console.log(json ? JSON.stringify(report, null, 2) : describeReport(report));
  if (!report.ok) process.exitCode = 1;
}
