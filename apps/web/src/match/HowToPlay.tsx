import type { VNode } from 'preact';
import { useAbout } from '../shell/games.js';
import { hasChat, ownEntry, type LiveMatch } from './live.js';

export function HowToPlay({ live }: { live: LiveMatch }): VNode {
  const pageKeys = {
    Tab: 'Scores',
    ...(hasChat(live) && { Enter: 'Chat' }),
    ...(hasChat(live) && !!ownEntry(live)?.team && { 'Shift Enter': 'Team chat' }),
    Esc: 'Menu',
    M: 'Mute',
    '`': 'Network',
  };
  return (
    <div class="how-to-play">
      <p>{useAbout(live.connection.seat.room.game).controls}</p>
      <ul>
        {Object.entries(pageKeys).map(([key, use]) => (
          <li key={key}>
            <kbd>{key}</kbd> {use}
          </li>
        ))}
      </ul>
    </div>
  );
}
