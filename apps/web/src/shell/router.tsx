import type { AnchorHTMLAttributes, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

export function navigate(path: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', path);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

/** The parts of the path (`/rooms/abc` gives `['rooms', 'abc']`), and a number that rises with each navigation. */
export function useRoute(): { parts: string[]; visit: number } {
  const [visit, setVisit] = useState(0);
  useEffect(() => {
    const update = () => setVisit((last) => last + 1);
    addEventListener('popstate', update);
    return () => removeEventListener('popstate', update);
  }, []);
  return { parts: location.pathname.split('/').filter(Boolean).map(decodeURIComponent), visit };
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Roomkeep`), [title]);
}

export function Link(props: AnchorHTMLAttributes<HTMLAnchorElement> & { href: string }): VNode {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
  }
  return <a {...props} onClick={follow} />;
}
