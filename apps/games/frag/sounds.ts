import { melody } from 'roomkeep/view';
import type { Tone } from 'roomkeep/view';

const chime = (...pitches: number[]) => melody({ wave: 'triangle', seconds: 0.2 }, 0.07, ...pitches);

export const SHOT: Tone[] = [
  { wave: 'noise', hz: 6000, toHz: 400, seconds: 0.16, volume: 0.35 },
  { wave: 'triangle', hz: 190, toHz: 50, seconds: 0.14, volume: 0.4 },
];
export const OVERCHARGED_SHOT: Tone[] = [...SHOT, { wave: 'sawtooth', hz: 1800, toHz: 70, seconds: 0.4, volume: 0.16 }];
/** Heard by the shooter alone, to confirm a hit. */
export const HIT_MARKER: Tone[] = [{ wave: 'square', hz: 1500, seconds: 0.06, volume: 0.09 }];
export const HURT: Tone[] = [{ wave: 'sawtooth', hz: 170, toHz: 70, seconds: 0.18, volume: 0.22 }];
export const DEATH: Tone[] = [{ wave: 'noise', hz: 1300, toHz: 70, seconds: 0.6, volume: 0.5 }];
export const FRAG = chime(660, 990);
export const PICKED = [chime(520, 660, 780), chime(260, 390, 520, 780, 1040)];
