import { setTimeout as sleep } from 'node:timers/promises';
import { connect, LobbyError, type Connection } from 'roomkeep/client';
import { read, type Measurement } from './measure.js';
import { startServer } from './processes.js';

const CREATES = 34;
const SETTLE_MS = 3000;
const WATCHED_SECONDS = 8;

/** A tournament's round begins: many rooms of a game that takes 2 ms a tick are created at once, beside a running match. */
export async function measureBurst(): Promise<Measurement> {
  const server = await startServer({ contender: 'roomkeep' }, ['drift', 'burner']);
  const lobby = connect(server.url);
  const connections: Connection[] = [];
  const play = async (game: string): Promise<void> => {
    const { room } = await lobby.create({ game });
    connections.push(await lobby.join(room.id, { name: 'Bot', transport: 'udp' }));
  };
  const playIfAdmitted = (): Promise<void> =>
    play('burner').catch((error: unknown) => {
      if (!(error instanceof LobbyError && error.code === 'no_capacity')) throw error;
    });
  try {
    await play('drift');
    await sleep(SETTLE_MS);
    const before = await read(server, 'drift');
    await Promise.all([sleep(WATCHED_SECONDS * 1000), ...Array.from({ length: CREATES }, playIfAdmitted)]);
    const after = await read(server, 'drift');
    const ticksPerSecond =
      (after('room_ticks_total') - before('room_ticks_total')) / (after('seconds') - before('seconds'));
    return { figures: { rooms: connections.length - 1, ticksPerSecond }, flaws: [] };
  } finally {
    await Promise.allSettled(connections.map((connection) => connection.leave()));
    await server.stop();
  }
}
