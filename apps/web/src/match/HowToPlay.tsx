import type { VNode } from 'preact';
import { useAbout } from '../shell/games.js';
import { PAGE_KEYS } from './keys.js';

export function HowToPlay({ game }: { game: string }): VNode {
  return (
    <div class="how-to-play">
      <p>{useAbout(game).controls}</p>
      <ul>
        {Object.entries(PAGE_KEYS).map(([key, use]) => (
          <li key={key}>
            <kbd>{key}</kbd> {use}
          </li>
        ))}
      </ul>
    </div>
  );
}
