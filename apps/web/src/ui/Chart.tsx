import type { VNode } from 'preact';

/** A shorter history is not stretched to the full width. */
const MIN_POINTS = 20;

interface Props {
  label: string;
  /** Oldest first. */
  values: readonly number[];

  format(value: number): string;
}

/** The recent history of one figure, scaled from zero to its peak. */
export function Chart({ label, values, format }: Props): VNode {
  const peak = Math.max(0, ...values);
  const capacity = Math.max(values.length, MIN_POINTS);
  const firstX = capacity - values.length;
  const line = values.map((value, index) => `${firstX + index},${100 - (value / (peak || 1)) * 90}`).join(' ');
  return (
    <figure class="chart">
      <figcaption>
        <span>{label}</span>
        <strong>{values.length ? format(values.at(-1)!) : '–'}</strong>
        <small>peak {format(peak)}</small>
      </figcaption>
      <svg viewBox={`0 0 ${capacity - 1} 102`} preserveAspectRatio="none" aria-hidden="true">
        <polygon points={`${firstX},102 ${line} ${capacity - 1},102`} />
        <polyline points={line} />
      </svg>
    </figure>
  );
}
