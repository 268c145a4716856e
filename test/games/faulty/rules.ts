// Counts what each player presses, and misbehaves in the way that its options ask for.
import { defineGame, defineSchema, int, moving } from 'roomkeep/game';

export const FAULTS = [
  'none',
  'finish',
  'throw',
  'hang',
  'leak',
  'leakBuffers',
  'lateThrow',
  'litter',
  'stall',
  'block',
];

const schema = defineSchema({
  players: { min: 1, max: 8 },
  maxEntities: 400,
  options: { fault: int(0, FAULTS.length - 1), at: int(5, 10_000), workMs: int(0, 100), dots: int(0, 400) },
  input: { push: int(0, 9) },
  player: { pushed: int(0, 9), ticksPushed: int(0, 1_000_000) },
  components: { Dot: { x: moving(int(0, 65_535)) } },
});

/** By a way that the build does not see. */
const Later: PromiseConstructor = Reflect.get(globalThis, 'Promise');

const hoard: unknown[] = [];

/** Rules have no clock. This is the one way that they have to take a known time. */
function block(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

export default defineGame(schema, {
  start(w) {
    for (let dot = 0; dot < w.options.dots; dot++) w.spawn({ Dot: { x: 0 } });
  },
  systems: [
    function play(w) {
      for (const dot of w.query(w.Dot)) w.Dot.x[dot] = w.randomInt(0, 65_535);
      for (const player of w.players()) {
        w.player.pushed[player] = w.input(player).push;
        if (w.input(player).push > 0) w.player.ticksPushed[player]++;
      }
      if (w.options.workMs > 0) block(w.options.workMs);
    },
    function misbehave(w) {
      if (w.tick < w.options.at) return;
      const fault = FAULTS[w.options.fault];
      if (fault === 'leak') for (let row = 0; row < 20; row++) hoard.push(new Array(10_000).fill(w.tick));
      if (fault === 'leakBuffers') hoard.push(new Uint8Array(16 << 20));
      if (w.tick > w.options.at) return;
      if (fault === 'finish') w.finish();
      if (fault === 'throw') throw new Error('thrown on purpose');
      if (fault === 'hang') for (;;);
      // As a hang, but it takes no CPU from other tests.
      if (fault === 'block') block(Infinity);
      if (fault === 'lateThrow') void Later.reject(new Error('thrown late on purpose'));
      if (fault === 'litter') Object.assign(globalThis, { litter: w.tick });
      if (fault === 'stall') block(1000);
    },
  ],
});
