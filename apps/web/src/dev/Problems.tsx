import type { VNode } from 'preact';
import type { Problem } from '../../../cli/src/dev/status.js';

export function Problems({ problems, online }: { problems: readonly Problem[]; online: boolean }): VNode {
  return (
    <div class="dev-problems" role="alert">
      {!online && <p class="glass">roomkeep dev has stopped. This page reloads when it is back.</p>}
      {problems.map(({ source, title, message, excerpt }) => (
        <details class="glass" key={source + message} open>
          <summary>{title}</summary>
          <pre>{message}</pre>
          {excerpt && <pre class="excerpt">{excerpt}</pre>}
        </details>
      ))}
    </div>
  );
}
