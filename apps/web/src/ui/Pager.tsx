import type { VNode } from 'preact';
import { useHistoryState } from '../shell/router.js';
import { Icon } from './Icon.js';

export interface Paging {
  /** The cursors that led to the present page. */
  readonly trail: readonly string[];
  readonly cursor: string | undefined;
  setTrail(trail: readonly string[]): void;
}

/** Goes back to the first page whenever `filter` changes. */
export function usePaging(filter: unknown): Paging {
  const key = JSON.stringify(filter);
  const [state, setState] = useHistoryState('paging', { key, trail: [] as readonly string[] });
  const trail = state.key === key ? state.trail : [];
  return { trail, cursor: trail.at(-1), setTrail: (trail) => setState({ key, trail }) };
}

interface Props {
  paging: Paging;
  next?: string | null;
  labels?: [back: string, on: string];
}

export function Pager({ paging: { trail, setTrail }, next, labels = ['Newer', 'Older'] }: Props): VNode | null {
  if (trail.length === 0 && !next) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <button class="small" disabled={trail.length === 0} onClick={() => setTrail(trail.slice(0, -1))}>
        <Icon name="left" /> {labels[0]}
      </button>
      <small>Page {trail.length + 1}</small>
      <button class="small" disabled={!next} onClick={() => setTrail([...trail, next!])}>
        {labels[1]} <Icon name="right" />
      </button>
    </nav>
  );
}
