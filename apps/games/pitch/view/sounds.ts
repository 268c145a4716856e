import { melody } from 'roomkeep/view';
import type { Tone } from 'roomkeep/view';

/** Two pitches close together beat, as the pea in a whistle does. */
const blow = (seconds: number, delaySeconds = 0): Tone[] =>
  [2750, 2790].map((hz) => ({ wave: 'sine', hz, seconds, delaySeconds, volume: 0.12, attackSeconds: seconds / 3 }));
const crowd = (hz: number, toHz: number, seconds: number, volume: number): Tone => ({
  wave: 'noise',
  hz,
  toHz,
  seconds,
  volume,
  attackSeconds: seconds / 7,
});

export const KICK: Tone[] = [
  { wave: 'sine', hz: 210, toHz: 55, seconds: 0.16, volume: 0.6 },
  { wave: 'noise', hz: 3200, toHz: 500, seconds: 0.05, volume: 0.3 },
];
export const HARD_KICK: Tone[] = [...KICK, { wave: 'noise', hz: 5000, toHz: 300, seconds: 0.45, volume: 0.22 }];
export const TOUCH: Tone[] = [{ wave: 'sine', hz: 260, toHz: 130, seconds: 0.07, volume: 0.25 }];
export const WALL: Tone[] = [{ wave: 'triangle', hz: 140, toHz: 70, seconds: 0.13, volume: 0.5 }];
export const GASP: Tone[] = [crowd(900, 350, 1.5, 0.35)];
export const POST: Tone[] = [
  ...[620, 1490, 2330].map((hz): Tone => ({ wave: 'sine', hz, seconds: 0.7, volume: 0.14 })),
  ...GASP,
];
export const COUNT: Tone[] = [{ wave: 'triangle', hz: 520, seconds: 0.15, volume: 0.25 }];
export const WHISTLE = blow(0.5);
export const FINAL_WHISTLE = [...blow(0.3), ...blow(0.3, 0.3), ...blow(1.1, 0.6)];
export const SCORED: Tone[] = [
  crowd(2200, 900, 4, 0.55),
  ...[196, 247, 294].map((hz): Tone => ({ wave: 'sawtooth', hz, seconds: 1.6, volume: 0.09, attackSeconds: 0.15 })),
  ...melody({ wave: 'square', seconds: 0.3, volume: 0.06 }, 0.11, 392, 494, 587, 784, 587, 784),
];
export const CONCEDED: Tone[] = [
  crowd(1100, 300, 3, 0.4),
  ...melody({ wave: 'triangle', seconds: 0.5 }, 0.22, 294, 262, 196),
];
/** Played again and again, louder as the ball nears a goal. */
export const MURMUR: Tone[] = [{ wave: 'noise', hz: 650, seconds: 3, volume: 0.05, attackSeconds: 0.9 }];
