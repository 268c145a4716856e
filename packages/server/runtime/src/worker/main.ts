// The entry of the bundle that a thread runs. Keep zod, pino and prom-client out of all that this imports: they would
// add half again to each thread's memory and start-up time.
import { defineGame, defineSchema, fixed, int, moving } from 'roomkeep/game';
import { GameInstance } from '#core/room';
import { cipher } from '#core/sodium';

export { Loop } from './loop.js';

/**
 * Sets up a match and throws it away. V8 compiles a function when it is first called, and this way a spare thread does
 * so for most of a create or a restore before anyone is waiting for it.
 */
export function warmUpJit(): void {
  const fields = { count: int(0, 1), x: fixed(0, 1, 0.5) };
  const schema = defineSchema({
    players: { min: 1, max: 1 },
    maxEntities: 1,
    options: fields,
    input: fields,
    match: fields,
    player: fields,
    commands: { order: fields },
    events: { news: fields },
    components: { Position: { x: moving(fields.x) } },
  });
  const ignore = (): number => 0;
  const config = {
    game: defineGame(schema, { systems: [ignore] }),
    build: '',
    seed: 0,
    options: {},
    lineup: { members: [], leavers: [], start: 'held', takeOver: false, rowsWanted: [], removed: {} } as const,
    cipher,
    randomUint32: ignore,
    network: { send: ignore, backlogBytes: ignore },
    notify: ignore,
    ended: ignore,
    warn: ignore,
  };
  const { checkpoint } = new GameInstance(config, 0).match.save();
  new GameInstance({ ...config, checkpoint }, 0).advance(0);
}
