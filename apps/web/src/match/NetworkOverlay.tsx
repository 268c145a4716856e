import type { VNode } from 'preact';
import type { Connection } from 'roomkeep/client';
import { formatMs, formatNumber, formatRate, TRANSPORT_NAMES } from '../shell/format.js';
import { useSamples } from '../shell/hooks.js';
import { Chart } from '../ui/Chart.js';
import { Facts } from '../ui/Facts.js';

const SAMPLE_MS = 500;
const SAMPLES_KEPT = 60;
/** Rates are averaged over this many samples. */
const RATE_SAMPLES = 3;

export function NetworkOverlay({ connection }: { connection: Connection }): VNode {
  const sample = () => {
    const { rttMs, bytesIn, bytesOut, frames } = connection.stats;
    return { rttMs, bytesIn, bytesOut, frames, atMs: performance.now() };
  };
  const samples = useSamples(sample, SAMPLE_MS, SAMPLES_KEPT);

  const last = samples.at(-1)!;
  const first = samples.at(-RATE_SAMPLES) ?? samples[0];
  const perSecond = (total: 'bytesIn' | 'bytesOut' | 'frames') =>
    (Math.max(0, last[total] - first[total]) * 1000) / (last.atMs - first.atMs || 1);
  const { stats } = connection;
  const figures = {
    Transport: TRANSPORT_NAMES[stats.transport],
    Loss: `${formatNumber(stats.loss * 100, 1)}%`,
    Received: formatRate(perSecond('bytesIn')),
    Sent: formatRate(perSecond('bytesOut')),
    Corrections: `${formatNumber(stats.corrections)} of ${formatNumber(stats.snapshots)}`,
    Interpolation: formatMs(stats.interpolationDelayMs),
    'Input slack': `${formatNumber(stats.inputSlackTicks, 1)} ticks`,
    Frames: `${Math.round(perSecond('frames'))} a second`,
  };
  return (
    <aside class="glass network" aria-label="Network">
      <Chart label="Round trip" values={samples.map(({ rttMs }) => rttMs)} format={formatMs} />
      <Facts of={figures} />
    </aside>
  );
}
