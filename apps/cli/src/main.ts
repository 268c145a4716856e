// Each command's code is loaded only when it runs, so that the others start fast.
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { botsCommand } from './bots/command.js';
import { flagOf, FLAGS } from './flags.js';

const { version } = createRequire(import.meta.url)('roomkeep/package.json') as { version: string };
const program = new Command('roomkeep')
  .version(version)
  .description('A lobby and room server for real-time multiplayer games');

const serve = program
  .command('serve')
  .description('serve games')
  .argument('[game-folders...]', 'default: the bundled games')
  .addHelpText('after', '\nEach flag is also a variable: --udp-ports is ROOMKEEP_UDP_PORTS.')
  .action(async (folders, flags) => (await import('./serve.js')).serve(folders, flags));
for (const { name, value, help } of FLAGS) serve.option(`${flagOf(name)} <${value}>`, help);
serve.option('--no-webrtc', 'browsers play over WebSocket alone');
serve.option('--no-rate-limit', 'no limits per address, for load tests');

program.addCommand(botsCommand());

program
  .command('new')
  .description('write a small game to start from')
  .argument('<folder>', "its name is the game's id")
  .action(async (folder) => (await import('./new.js')).newGame(folder));

program
  .command('dev')
  .description('serve a game while you write it: rebuild on save, and show its errors')
  .argument('<folder>', "the game's")
  .option('--port <number>', 'for HTTP (default: 8080)')
  .option('--bind <address>', 'to listen on; 0.0.0.0 lets in a phone, and anyone else (default: 127.0.0.1)')
  .option('--udp-ports <range>', 'one for each room (default: 8081-8180)')
  .option('--webrtc-port <number>', 'UDP, for browsers (default: as --port)')
  .option('--no-webrtc', 'browsers play over WebSocket alone')
  .action(async (folder, flags) => (await import('./dev/command.js')).dev(folder, flags));

program
  .command('check')
  .description('play a game with random input, to find state that it keeps outside its schema')
  .argument('<folder>', "the game's")
  .option('--seed <number>', 'another seed plays other matches', '1')
  .option('--from <folder>', 'also try whether the matches of this earlier version can move to it')
  .option('--short', 'only the few seconds that `serve` plays at its start')
  .option('--json', 'for scripts')
  .action(async (folder, flags) => (await import('./check.js')).check(folder, flags));

program
  .command('build')
  .description('bundle a game as `serve` would, and print its build: the hash that an own front end passes as `build`')
  .argument('<folder>', "the game's")
  .action(async (folder) => console.log((await (await import('#server/builds')).buildGame(folder)).build));

const replay = program.command('replay').description('verify or describe a replay file');
replay
  .command('verify <file>')
  .description('run the match again, and compare its hashes')
  .option('--game <folder>', 'run these rules, in place of the build that the replay names')
  .option('--data-dir <folder>', "the server's, to find that build in (default: .roomkeep)")
  .option('--json', 'for scripts')
  .action(async (file, flags) => (await import('./replay.js')).verify(file, flags));
replay
  .command('info <file>')
  .description('say what it holds')
  .option('--json', 'for scripts')
  .action(async (file, flags) => (await import('./replay.js')).info(file, flags));

const operate = () => import('./operate.js');
const operating = (usage: string, description: string) =>
  program
    .command(usage)
    .description(description)
    .option('--url <url>', 'a lobby (default: the one that `serve` would start here)')
    .option('--admin-token <token>', "default: ROOMKEEP_ADMIN_TOKEN, or else the one in the server's directory")
    .option('--data-dir <folder>', "the server's, to find the token in (default: .roomkeep)")
    .option('--redis <url>', "the cluster's, to find the token in")
    .option('--json', 'for scripts');

operating('rooms [room]', "list a running server's rooms, or one room's members")
  .option('--game <id>', 'only rooms of this game')
  .option('--asleep', 'those that sleep, in place of those that run')
  .action(async (room, flags) => (await operate()).rooms(room, flags));
operating('hosts', 'list its hosts').action(async (flags) => (await operate()).hosts(flags));
operating('kick <room> <member>', 'remove a member, by name, identity or number').action(async (room, member, flags) =>
  (await operate()).kick(room, member, flags),
);
operating('close <room>', 'end a room').action(async (room, flags) => (await operate()).close(room, flags));
operating('export <room> [file]', 'write a sleeping world to a file (default: ROOM.world; - prints it)').action(
  async (room, file, flags) => (await operate()).exportWorld(room, file, flags),
);
operating('import <file>', 'add a world from such a file, under its key (- reads standard input)').action(
  async (file, flags) => (await operate()).importWorld(file, flags),
);
operating('drain [host]', "move a host's rooms away, and give it no new ones")
  .option('--wait', 'until it has no rooms')
  .action(async (host, flags) => (await operate()).drain(host, flags));
operating('deliveries [room]', 'list the results that the webhook or the hook has yet to take')
  .option('--retry', "try them again now: that room's, or all")
  .action(async (room, flags) => (await operate()).deliveries(room, flags));
operating('token', "print the admin token, for the operator's page").action(async (flags) =>
  (await operate()).token(flags),
);

program
  .command('recover')
  .description('after a backup is restored: forget the matches that were running, so that none ends twice')
  .option('--data-dir <folder>', "the server's, while it is stopped (default: .roomkeep)")
  .option('--redis <url>', "the cluster's")
  .option('--json', 'for scripts')
  .action(async (flags) => (await operate()).recover(flags));

try {
  await program.parseAsync();
} catch (error) {
  // By name, since their packages are loaded only by the commands that need them.
  const isForUser = error instanceof Error && ['Failure', 'BuildError', 'RecordError'].includes(error.name);
  if (!isForUser) throw error;
  program.error(`error: ${error.message}`);
}
