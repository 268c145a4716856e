import type { VNode } from 'preact';

/** Strokes on a 24 by 24 grid. */
const PATHS = {
  key: 'M11 12a4 4 0 1 0-8 0 4 4 0 0 0 8 0h10v4m-4-4v3',
  lock: 'M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3',
  eye: 'M2 12q10-13 20 0-10 13-20 0m12.5 0a2.5 2.5 0 1 0-5 0 2.5 2.5 0 0 0 5 0',
  search: 'M16 10a6 6 0 1 0-12 0 6 6 0 0 0 12 0m-1.5 4.5L20 20',
  close: 'M6 6l12 12M18 6 6 18',
  menu: 'M4 7h16M4 12h16M4 17h16',
  chat: 'M4 5h16v11h-9l-4 4v-4H4z',
  scores: 'M6 20v-8m6 8V4m6 16V9',
  sound: 'M4 9h3l5-4v14l-5-4H4zm12 0q2 3 0 6m3-9q4 6 0 12',
  muted: 'M4 9h3l5-4v14l-5-4H4zm12 0 5 6m0-6-5 6',
  play: 'M7 5l12 7-12 7z',
  pause: 'M8 5v14m8-14v14',
  left: 'M19 12H5m6-6-6 6 6 6',
  right: 'M5 12h14m-6-6 6 6-6 6',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  bot: 'M5 9h14v10H5zm7 0V4M9 13v2m6-2v2M2 13v2m20-2v2',
  swap: 'M7 20V5M3 9l4-4 4 4m6-5v15m-4-4 4 4 4-4',
  check: 'M5 13l4 4L19 7',
};
export type IconName = keyof typeof PATHS;

export function Icon({ name, label }: { name: IconName; label?: string }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" role="img" aria-hidden={!label}>
      {label && <title>{label}</title>}
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; onClick(): void }): VNode {
  return (
    <button type="button" class="icon-button" aria-label={props.label} title={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}
