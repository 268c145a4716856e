// What each `sound` event sounds and looks like.
import type { Values } from 'roomkeep/game';
import { melody } from 'roomkeep/view';
import type { Burst, Tone } from 'roomkeep/view';
import { REPAIR_COLOR, WEAPON_COLORS } from './art.js';
import { WEAPONS } from './catalogue.js';
import { Sound } from './schema.js';
import type { Arena } from './schema.js';

export interface Effect {
  tones: readonly Tone[];
  bursts: Omit<Burst, 'x' | 'y'>[];
  shakePixels?: number;
}

const FIRE: Tone[][] = [
  [{ wave: 'square', hz: 1100, toHz: 320, seconds: 0.1, volume: 0.07 }],
  [{ wave: 'noise', hz: 4200, toHz: 500, seconds: 0.2, volume: 0.28 }],
  [
    { wave: 'sawtooth', hz: 2400, toHz: 110, seconds: 0.32, volume: 0.12 },
    { wave: 'sine', hz: 140, toHz: 50, seconds: 0.2, volume: 0.3 },
  ],
  [{ wave: 'noise', hz: 300, toHz: 1800, seconds: 0.5, volume: 0.3 }],
  [{ wave: 'triangle', hz: 240, toHz: 520, seconds: 0.14 }],
];
const HIT: Tone[] = [{ wave: 'noise', hz: 3000, toHz: 900, seconds: 0.09, volume: 0.22 }];
const THUD: Tone[] = [{ wave: 'triangle', hz: 130, toHz: 45, seconds: 0.25, volume: 0.5 }];
const BLAST: Tone[] = [{ wave: 'noise', hz: 1400, toHz: 90, seconds: 0.55, volume: 0.45 }];
const EXPLOSION: Tone[] = [
  { wave: 'noise', hz: 2200, toHz: 60, seconds: 1.2, volume: 0.55 },
  { wave: 'sine', hz: 110, toHz: 28, seconds: 0.8, volume: 0.5 },
];
const WARP: Tone[] = [{ wave: 'sine', hz: 160, toHz: 1300, seconds: 0.45, volume: 0.16 }];
const REPAIR = melody({ wave: 'sine', seconds: 0.18 }, 0.06, 520, 660, 880);

export const KILL = melody({ wave: 'triangle', seconds: 0.25 }, 0.09, 440, 660);

export function effectOf({ kind, weapon }: Values<Arena['events']['sound']>, pilotColor: number): Effect {
  const color = WEAPON_COLORS[weapon];
  const sparks = (color: number, count: number, speed: number) =>
    ({ shape: 'spark', color, count, speed, size: 26, seconds: 0.25 + speed / 1200 }) as const;
  const wave = (color: number, radius: number) =>
    ({ shape: 'ring', color, size: radius / 4, grow: 8, seconds: 0.5 }) as const;

  switch (kind) {
    case Sound.fire:
      return { tones: FIRE[weapon], bursts: [] };
    case Sound.hit:
      return { tones: HIT, bursts: [sparks(color, 7, 320), { color, size: 60, seconds: 0.15 }] };
    case Sound.blast: {
      const bursts = [
        wave(color, WEAPONS[weapon].blastRadius),
        sparks(color, 16, 480),
        { color, size: 220, seconds: 0.3 },
      ];
      return { tones: BLAST, bursts, shakePixels: 6 };
    }
    case Sound.bump:
      return { tones: THUD, bursts: [sparks(0xffffff, 10, 300)], shakePixels: 4 };
    case Sound.explosion: {
      const flames = { color: 0xff8a3c, size: 90, count: 12, speed: 230, seconds: 0.9 };
      const flash = { color: 0xfff1d0, size: 300, seconds: 0.3 };
      return {
        tones: EXPLOSION,
        bursts: [flames, flash, wave(pilotColor, 190), sparks(pilotColor, 26, 700)],
        shakePixels: 10,
      };
    }
    case Sound.warp:
      return { tones: WARP, bursts: [{ shape: 'ring', color: pilotColor, size: 320, grow: 0.1, seconds: 0.6 }] };
    default:
      return { tones: REPAIR, bursts: [wave(REPAIR_COLOR, 70), sparks(REPAIR_COLOR, 10, 200)] };
  }
}
