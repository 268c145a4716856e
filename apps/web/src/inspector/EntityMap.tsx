import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { State } from 'roomkeep/client';

/** Hues a golden angle apart stay distinct, however many players there are. */
export const ownerColor = (owner = 0): string | undefined => (owner ? `hsl(${owner * 137.5 + 30} 80% 68%)` : undefined);

/** Plots each entity by its first component with an `x` and a `y`, in the area where any has been so far. */
export function EntityMap({ entities }: { entities: State['entities'] }): VNode | null {
  const area = useRef({ left: 0, top: 0, right: 1, bottom: 1 }).current;
  const dotsByOwner: string[] = [];
  for (const { owner, components } of entities) {
    const at = Object.values(components).find((values) => 'x' in values && 'y' in values);
    if (!at) continue;
    area.left = Math.min(area.left, at.x);
    area.right = Math.max(area.right, at.x);
    area.top = Math.min(area.top, at.y);
    area.bottom = Math.max(area.bottom, at.y);
    dotsByOwner[owner] = `${dotsByOwner[owner] ?? ''}M${at.x} ${at.y}h0`;
  }
  if (dotsByOwner.length === 0) return null;
  const viewBox = [area.left, area.top, area.right - area.left, area.bottom - area.top].join(' ');
  return (
    <svg class="entity-map" viewBox={viewBox} role="img" aria-label="Map of entities">
      {dotsByOwner.map((dots, owner) => (
        <path key={owner} d={dots} class={owner ? 'owned' : undefined} style={{ stroke: ownerColor(owner) }} />
      ))}
    </svg>
  );
}
