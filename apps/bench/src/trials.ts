import type { Trial, Workload } from './workload.js';

const MOTIONS = ['DRIFT', 'JITTER', 'STILL'];
/** Past the compiler's busiest time, and the full collection that V8 makes about 8 s after a thread starts. */
const CPU = { warmUpSeconds: 12, seconds: 5 };
/** Bytes do not depend on the compiler. */
const BYTES = { warmUpSeconds: 1, seconds: 4 };

const drift = (rooms: number, players: number, rocks: number, more: Partial<Workload> = {}): Workload => ({
  game: 'drift',
  rooms,
  players,
  options: { rocks, motion: 0 },
  transport: 'udp',
  ...more,
});

const far = (rocks: number, motion: number): Workload =>
  drift(1, 3, rocks, { options: { rocks, motion }, rttMs: [100, 100], loss: 0.05, staleness: true });

/** The same workload for Colyseus, and for Roomkeep over each transport. */
function sideBySide(
  name: string,
  workload: Workload,
  transports: readonly Workload['transport'][],
  times: typeof CPU,
): Trial[] {
  return [
    { name: `${name}: Colyseus`, contender: 'colyseus', workload, ...times },
    ...transports.map((transport) =>
      roomkeep(`${name}: ${transport.toUpperCase()}`, { ...workload, transport }, times),
    ),
  ];
}

const roomkeep = (name: string, workload: Workload, times = CPU): Trial => ({
  name,
  contender: 'roomkeep',
  workload,
  ...times,
});

const bundled = (game: string, rooms: number, players: number, options: Workload['options'] = {}): Trial =>
  roomkeep(`games: ${game}, ${rooms} of ${players} bots`, { game, rooms, players, options, transport: 'udp' });

const SMALL_ROOMS = drift(40, 4, 200);
const LARGE_ROOM = drift(1, 64, 1000, { rttMs: [20, 150] });

export const TRIALS: readonly Trial[] = [
  { name: '40 rooms: plain Colyseus', contender: 'plain colyseus', workload: SMALL_ROOMS, ...CPU },
  ...sideBySide('40 rooms', SMALL_ROOMS, ['ws', 'udp'], CPU),
  { ...roomkeep('40 rooms: UDP, 8 a thread', SMALL_ROOMS), matchesPerThread: 8 },
  { ...roomkeep('40 rooms: UDP, auto', SMALL_ROOMS), matchesPerThread: 'auto' },
  { name: '64 players: plain Colyseus', contender: 'plain colyseus', workload: LARGE_ROOM, ...CPU },
  ...sideBySide('64 players', LARGE_ROOM, ['ws', 'udp'], CPU),
  ...sideBySide('bad neighbour', drift(40, 4, 200, { burnMs: 10 }), ['udp'], CPU),
  { ...roomkeep('bad neighbour: UDP, auto', { ...SMALL_ROOMS, burnMs: 10 }), matchesPerThread: 'auto' },
  ...MOTIONS.flatMap((name, motion) => sideBySide(`bytes, 200 ${name}`, far(200, motion), ['udp'], BYTES)),
  ...[0, 1].map((motion) => roomkeep(`bytes, 1,000 ${MOTIONS[motion]}: UDP`, far(1000, motion), BYTES)),
  roomkeep('scaling: 3 rooms, 5 players, 200 rocks', drift(3, 5, 200)),
  roomkeep('scaling: 2,000 rocks', drift(3, 5, 2000)),
  roomkeep('scaling: 50 players', drift(3, 50, 200)),
  roomkeep('scaling: 30 rooms', drift(30, 5, 200)),
  ...[
    { entities: 10_000, movers: 100 },
    { entities: 60_000, movers: 100 },
    { entities: 60_000, movers: 60_000 },
  ].map((options) =>
    roomkeep(`large world: ${options.movers.toLocaleString('en')} of ${options.entities.toLocaleString('en')} move`, {
      ...drift(1, 2, 0),
      game: 'field',
      options,
    }),
  ),
  roomkeep('games: raid, a full core', {
    game: 'raid',
    rooms: 20,
    fill: true,
    players: 4,
    options: {},
    transport: 'udp',
  }),
  bundled('arena', 1, 64, { killLimit: 200 }),
  bundled('frag', 1, 16, { fragLimit: 100 }),
  bundled('pitch', 1, 8, { minutes: 10 }),
  bundled('siege', 1, 4, { army: 100 }),
  bundled('tumble', 1, 4, { seconds: 600 }),
  ...[0, 15].map((bots) =>
    roomkeep(`bots: 4 rooms of frag, ${16 - bots} over UDP and ${bots} in the room`, {
      ...bundled('frag', 4, 16 - bots, { fragLimit: 100 }).workload,
      bots,
    }),
  ),
];

/** For CI, which checks only that the benchmark works. */
export const TINY: Trial = roomkeep('tiny', drift(2, 2, 50, { staleness: true }), { warmUpSeconds: 0.5, seconds: 1 });
