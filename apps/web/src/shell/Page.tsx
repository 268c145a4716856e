import type { ComponentChildren, VNode } from 'preact';
import { Icon } from '../ui/Icon.js';
import { currentPath, Link, useTitle } from './router.js';

const SECTIONS = { '/': 'Rooms', '/replays': 'Results' };

/** The frame of every screen outside a room. `aside` goes at the end of the header. */
export function Page(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }): VNode {
  useTitle(props.title);
  return (
    <div class="page">
      <header class="masthead">
        <Link href="/" class="wordmark">
          Roomkeep
        </Link>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, label]) => (
            <Link key={path} href={path} aria-current={currentPath() === path ? 'page' : undefined}>
              {label}
            </Link>
          ))}
        </nav>
        {props.aside}
      </header>
      <main>{props.children}</main>
    </div>
  );
}

export function Loading({ children = 'Loading…' }: { children?: string }): VNode {
  return (
    <p class="loading" role="status">
      <Icon name="key" />
      {children}
    </p>
  );
}

export function BackToLobby(): VNode {
  return (
    <Link href="/" class="button">
      Back to the lobby
    </Link>
  );
}

/** A screen that only says why there is nothing else to show. */
export function Message(props: { title: string; action?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <Page title={props.title}>
      <section class="paper card" role="alert">
        <h1>{props.title}</h1>
        <p>{props.children}</p>
        <div class="actions">
          {props.action}
          {currentPath() !== '/' && <BackToLobby />}
        </div>
      </section>
    </Page>
  );
}

export function Reload({ children = 'Try again' }: { children?: string }): VNode {
  return (
    <button class="primary" onClick={() => location.reload()}>
      {children}
    </button>
  );
}
