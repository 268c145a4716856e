import type { VNode } from 'preact';

export function Facts({ of }: { of: Record<string, string> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(of).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
