// Roomkeep's clients, in a process of their own. It says how many rooms it has, is told when the measuring is over, and
// answers with a verdict.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, connectAdmin, LobbyError, playWithBot } from 'roomkeep/client';
import type { Bot, Connection, CreatedRoom, CreateRequest } from 'roomkeep/client';
import { buildGame, loadBot } from '#server/builds';
import type { Schema } from '#core/sim';
import { judge, sampleOf } from './judge.js';
import type { Sample } from './judge.js';
import { ADMIN_TOKEN, folderOf } from './setting.js';
import type { TrialVerdict, Workload } from './workload.js';

const CREATE_RETRY_MS = 250;
const MAX_CREATE_TRIES = 120;
/** A host's load shows a new room after this long. */
const FILL_GAP_MS = 2000;
const MAX_FILL_TRIES = 20;

const { url, workload } = JSON.parse(process.argv[2]) as { url: string; workload: Workload };
const { game: gameId, options, transport, rttMs, loss, burnMs } = workload;
const lobby = connect(url);
const { game, layout } = await buildGame(folderOf(gameId));
const bot = await loadBot<Bot>(folderOf(gameId));
let seed = 0;

async function join(roomId: string, index: number): Promise<Connection> {
  const latencyMs = rttMs && (rttMs[0] + ((rttMs[1] - rttMs[0]) * index) / workload.players) / 2;
  const link = rttMs && { latencyMs, loss, seed: ++seed };
  // Prediction costs the server nothing, and the clients' core has none to spare.
  const connection = await lobby.join<Schema>(roomId, {
    name: `Bot ${index}`,
    transport,
    link,
    game: layout.lockstep && game,
  });
  if (bot) playWithBot(connection, bot.bot, ++seed);
  else connection.on('snapshot', (tick) => connection.setInput({ buttons: tick & 255 }));
  return connection;
}

const isFull = (error: unknown): boolean => error instanceof LobbyError && error.code === 'no_capacity';

/** A host refuses while its core is busy compiling the code of the rooms that it has just started. */
async function create(request: CreateRequest, maxTries = MAX_CREATE_TRIES): Promise<CreatedRoom> {
  for (let tries = 1; ; tries++) {
    try {
      return await lobby.create(request);
    } catch (error) {
      if (!isFull(error) || tries === maxTries) throw error;
      await sleep(CREATE_RETRY_MS);
    }
  }
}

async function fillRoom(maxTries?: number): Promise<Connection[]> {
  const { room } = await create({ game: gameId, options, bots: workload.bots }, maxTries);
  // The first room keeps a seat for the player who watches for staleness.
  const players = workload.players - (workload.staleness && rooms.length === 0 ? 1 : 0);
  return Promise.all(Array.from({ length: players }, (_, index) => join(room.id, index)));
}

async function watch(roomId: string): Promise<Sample[]> {
  const connection = await join(roomId, 0);
  const samples: Sample[] = [];
  // Snapshots that came before this listener are told late, when the state has moved on. They count as showing nothing.
  connection.on('snapshot', (tick) => {
    const sample = sampleOf(connection.state());
    samples.push(sample.tick === tick ? sample : { tick, values: new Map() });
  });
  return samples;
}

async function verdictOn(roomId: string, samples: Sample[], watched: Sample[]): Promise<TrialVerdict> {
  await connectAdmin(url, ADMIN_TOKEN).close(roomId);
  return judge(game, (await lobby.replay(roomId)).bytes, samples, watched);
}

// A busy host would refuse it later. It waits, and burns nothing, until it is joined.
const burner = burnMs ? await create({ game: 'burner', options: { burnMs } }) : undefined;
const rooms: Connection[][] = [];
while (rooms.length < workload.rooms) rooms.push(await fillRoom());
try {
  for (; workload.fill; await sleep(FILL_GAP_MS)) rooms.push(await fillRoom(MAX_FILL_TRIES));
} catch (error) {
  if (!isFull(error)) throw error;
}
if (burner) await lobby.join(burner.room.id, { name: 'Burner' });
const roomIds = rooms.map(([first]) => first.seat.room.id);
const watching = workload.staleness ? await watch(roomIds[0]) : [];

process.send!(rooms.length);
await once(process, 'message');

const unwell = rooms.flat().filter(({ status }) => status !== 'connected').length;
if (gameId === 'drift') {
  const watched = [...watching];
  const samples = rooms.map((room) => room.map((connection) => sampleOf(connection.state())));
  const verdicts = await Promise.all(
    roomIds.map((id, index) => verdictOn(id, samples[index], index === 0 ? watched : [])),
  );
  process.send!({ ...verdicts[0], wrongStates: verdicts.reduce((sum, { wrongStates }) => sum + wrongStates, unwell) });
} else {
  process.send!({ wrongStates: unwell } satisfies TrialVerdict);
}
