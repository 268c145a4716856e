import { melody } from 'roomkeep/view';
import type { Sound, Tone } from 'roomkeep/view';

const arpeggio = (notesHz: number[], gap: number): Tone[] =>
  melody({ wave: 'triangle', seconds: gap * 3 }, gap, ...notesHz);

export const SOUNDS = {
  shot: [{ wave: 'square', hz: 1100, toHz: 320, seconds: 0.08, volume: 0.035 }],
  hit: [{ wave: 'noise', hz: 5000, toHz: 1500, seconds: 0.04, volume: 0.07 }],
  warning: [{ wave: 'sawtooth', hz: 300, toHz: 900, seconds: 0.5, volume: 0.05 }],
  pop: [
    { wave: 'noise', hz: 3200, toHz: 200, seconds: 0.3, volume: 0.25 },
    { wave: 'sine', hz: 220, toHz: 50, seconds: 0.18, volume: 0.25 },
  ],
  blast: [
    { wave: 'noise', hz: 2400, toHz: 60, seconds: 1.3, volume: 0.45 },
    { wave: 'sine', hz: 110, toHz: 28, seconds: 0.9, volume: 0.45 },
  ],
  hurt: [
    { wave: 'sawtooth', hz: 420, toHz: 70, seconds: 0.35 },
    { wave: 'noise', hz: 1800, seconds: 0.2 },
  ],
  roar: [
    { wave: 'sawtooth', hz: 130, toHz: 48, seconds: 1.6, volume: 0.25 },
    { wave: 'sawtooth', hz: 138, toHz: 45, seconds: 1.6, volume: 0.25 },
  ],
  gift: arpeggio([659, 880, 1319], 0.06),
  sector: arpeggio([440, 523, 659], 0.13),
  victory: arpeggio([523, 659, 784, 1047, 784, 1047, 1319], 0.16),
} satisfies Record<string, Tone[]>;

const BASS: Tone[] = [{ wave: 'triangle', hz: 55, seconds: 0.24, volume: 0.2 }];
const PLUCK: Tone[] = [{ wave: 'sine', hz: 440, seconds: 0.3, volume: 0.04 }];
const KICK: Tone[] = [{ wave: 'sine', hz: 140, toHz: 40, seconds: 0.14, volume: 0.22 }];
const HAT: Tone[] = [{ wave: 'noise', hz: 9000, seconds: 0.04, volume: 0.025 }];
/** In semitones: the root of each bar, and the notes above it within a bar. */
const ROOTS = [0, 0, -4, -2, 0, 3, -4, -5];
const FIGURE = [0, 7, 12, 7, 14, 12, 7, 12];

/** Plays the music's eighth note of this number. */
export function playBeat(sound: Sound, beat: number): void {
  const root = ROOTS[Math.floor(beat / FIGURE.length) % ROOTS.length];
  sound.play(BASS, { pitch: 2 ** (root / 12 + (beat % 2)) });
  sound.play(PLUCK, { pitch: 2 ** ((root + FIGURE[beat % FIGURE.length]) / 12) });
  sound.play(beat % 2 ? HAT : KICK);
}
