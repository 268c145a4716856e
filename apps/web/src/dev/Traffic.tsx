import type { VNode } from 'preact';
import type { Connection } from 'roomkeep/client';
import { formatNumber } from '../shell/format.js';
import { useSamples } from '../shell/hooks.js';

const SAMPLE_MS = 500;
/** Rates are averaged over this many samples. */
const SAMPLES_KEPT = 5;

/** What this page is sent, by what the bytes describe. */
export function Traffic({ connection }: { connection: Connection }): VNode {
  const sample = () => ({
    bits: new Map(connection.meter()),
    all: connection.stats.bytesIn * 8,
    atMs: performance.now(),
  });
  const samples = useSamples(sample, SAMPLE_MS, SAMPLES_KEPT);

  const [first, last] = [samples[0], samples.at(-1)!];
  const all = last.all - first.all;
  // By name, so that rows keep their places.
  const rows = [...last.bits.keys()]
    .sort()
    .map((name) => ({ name, bits: last.bits.get(name)! - (first.bits.get(name) ?? 0) }));
  const rest = all - rows.reduce((sum, { bits }) => sum + bits, 0);
  const rate = (bits: number) => formatNumber((Math.max(0, bits) * 125) / (last.atMs - first.atMs || 1), 0);
  return (
    <div class="dev-traffic">
      <table aria-label="Bytes received a second">
        <thead>
          <tr>
            <th>Received</th>
            <th>{rate(all)} B/s</th>
          </tr>
        </thead>
        <tbody>
          {[...rows, { name: 'headers and the rest', bits: rest }].map(({ name, bits }) => (
            <tr key={name} style={{ '--share': `${(100 * bits) / (all || 1)}%` }}>
              <td>{name}</td>
              <td>{rate(bits)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
