import type { Contender } from '../workload.js';
import type { LineSettings } from './line.js';

export interface BrowserTrial {
  readonly name: string;
  readonly browser: 'chromium' | 'firefox';
  readonly contender: Contender;
  readonly transport: 'webrtc' | 'ws';
  readonly game: 'drift' | 'raid';
  readonly options: Readonly<Record<string, number>>;
  readonly line: LineSettings;
  readonly warmUpSeconds: number;
  readonly seconds: number;
}

const LOSSY = { line: { rttMs: 100, loss: 0.05 }, warmUpSeconds: 3, seconds: 60 };
const THIN = { line: { rttMs: 100, loss: 0, kilobitsPerSecond: 256 }, warmUpSeconds: 10, seconds: 40 };

/** Every packet is full, which is twice what the thin line carries. */
const FULL = { contender: 'roomkeep', game: 'drift', options: { rocks: 1000, motion: 1 } } as const;
/** Patches of about the same size. With 1,000 rocks they would be nine times as large. */
const COLYSEUS = { contender: 'colyseus', game: 'drift', options: { rocks: 110, motion: 1 } } as const;
const RAID = { contender: 'roomkeep', game: 'raid', options: { difficulty: 0 } } as const;

export const BROWSER_TRIALS: readonly BrowserTrial[] = (['chromium', 'firefox'] as const).flatMap((browser) => [
  { name: `lossy line: ${browser}, WebRTC`, browser, transport: 'webrtc', ...FULL, ...LOSSY },
  { name: `lossy line: ${browser}, WebSocket`, browser, transport: 'ws', ...FULL, ...LOSSY },
  { name: `lossy line: ${browser}, Colyseus`, browser, transport: 'ws', ...COLYSEUS, ...LOSSY },
  { name: `raid on the lossy line: ${browser}, WebRTC`, browser, transport: 'webrtc', ...RAID, ...LOSSY, seconds: 40 },
  { name: `thin line: ${browser}, WebRTC`, browser, transport: 'webrtc', ...FULL, ...THIN },
]);
