import { seededRandom } from '#core/sim';
import type { Schema } from '#core/sim';
import type { Bot, Playing } from './types.js';

/** Lets a bot play the seat. Returns a function that stops it. */
export function playWithBot<S extends Schema>(seat: Playing<S>, bot: Bot<S>, seed: number): () => void {
  const think = bot({
    player: seat.player,
    random: seededRandom(seed),
    setInput: (input) => seat.setInput(input),
    command: (...command) => seat.command(...command),
  });
  return seat.on('snapshot', () => {
    if (seat.phase === 'playing') think(seat.scene());
  });
}
