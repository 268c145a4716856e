import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'roomkeep/client';
import type { Measurement } from './measure.js';
import { startServer } from './processes.js';
import { median } from './report.js';

const CREATES = 12;
/** A host notices within 250 ms that a warm thread was taken, and the next is ready about 150 ms after that. */
const CREATE_GAP_MS = 500;
const JOINERS = 16;
const JOIN_SECONDS = 3;

/** How long a create takes with a warm thread, and how many seats a second are taken and given up again over HTTP. */
export async function measureLobby(): Promise<Measurement> {
  const server = await startServer({ contender: 'roomkeep' }, ['raid']);
  try {
    const lobby = connect(server.url);
    const rooms: { id: string; createMs: number }[] = [];
    while (rooms.length < CREATES) {
      await sleep(CREATE_GAP_MS);
      const startMs = performance.now();
      const { room } = await lobby.create({ game: 'raid' });
      rooms.push({ id: room.id, createMs: performance.now() - startMs });
    }

    let joins = 0;
    const endMs = performance.now() + JOIN_SECONDS * 1000;
    const churn = async (_: unknown, index: number): Promise<void> => {
      for (; performance.now() < endMs; joins++)
        await lobby.leave(await lobby.reserve(rooms[index % CREATES].id, { name: 'Bot' }));
    };
    await Promise.all(Array.from({ length: JOINERS }, churn));
    return {
      figures: { createMs: median(rooms.map(({ createMs }) => createMs)), joinsPerSecond: joins / JOIN_SECONDS },
      flaws: [],
    };
  } finally {
    await server.stop();
  }
}
