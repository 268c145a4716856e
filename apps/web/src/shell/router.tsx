// Paths here start at the app's root, which the server names in `<base>` and which may lie under a prefix.
import type { AnchorHTMLAttributes, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

const ROOT = new URL(document.baseURI);

export const urlOf = (path: string): string => ROOT.href + path.slice(1);
export const currentPath = (): string => `/${location.pathname.slice(ROOT.pathname.length)}`;

/** `state` gives the new page's `useHistoryState` its first values, by key. */
export function navigate(path: string, { replace, state }: { replace?: boolean; state?: object } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](state, '', urlOf(path));
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    // A link that was cut off in the middle of an escape.
    return part;
  }
}

/** The parts of the path (`/rooms/abc` gives `['rooms', 'abc']`), and a number that rises with each navigation. */
export function useRoute(): { parts: string[]; visit: number } {
  const [visit, setVisit] = useState(0);
  useEffect(() => {
    const update = () => setVisit((last) => last + 1);
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return { parts: currentPath().split('/').filter(Boolean).map(decode), visit };
}

/** Like `useState`, but kept with this entry of the browser's history, so that Back and a reload find it as it was. */
export function useHistoryState<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState<T>(history.state?.[key] ?? initial);
  function set(next: T) {
    setValue(next);
    history.replaceState({ ...history.state, [key]: next }, '');
  }
  return [value, set];
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Roomkeep`), [title]);
}

interface LinkProps {
  href: string;
  /** Not called when the link is opened in another tab. */
  onFollow?(): unknown;
}

export function Link({ onFollow, ...props }: AnchorHTMLAttributes<HTMLAnchorElement> & LinkProps): VNode {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    onFollow?.();
    navigate(props.href);
  }
  return <a {...props} href={urlOf(props.href)} onClick={follow} />;
}
