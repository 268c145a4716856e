import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { State } from 'roomkeep/client';

/** Plots each entity by its first component with an `x` and a `y`, in the area where any has been so far. */
export function EntityMap({ entities }: { entities: State['entities'] }): VNode | null {
  const area = useRef({ left: 0, top: 0, right: 1, bottom: 1 }).current;
  const dots = { owned: '', unowned: '' };
  for (const { owner, components } of entities) {
    const at = Object.values(components).find((values) => 'x' in values && 'y' in values);
    if (!at) continue;
    area.left = Math.min(area.left, at.x);
    area.right = Math.max(area.right, at.x);
    area.top = Math.min(area.top, at.y);
    area.bottom = Math.max(area.bottom, at.y);
    dots[owner ? 'owned' : 'unowned'] += `M${at.x} ${at.y}h0`;
  }
  if (!dots.owned && !dots.unowned) return null;
  const viewBox = [area.left, area.top, area.right - area.left, area.bottom - area.top].join(' ');
  return (
    <svg class="entity-map" viewBox={viewBox} role="img" aria-label="Map of entities">
      <path d={dots.unowned} />
      <path d={dots.owned} class="owned" />
    </svg>
  );
}
