import { Fragment, type VNode } from 'preact';
import { Invitation } from './lobby/JoinPage.js';
import { Home } from './lobby/Home.js';
import { WorldPage } from './lobby/World.js';
import { RoomPage } from './match/RoomPage.js';
import { LeaderboardPage } from './queue/Leaderboard.js';
import { QueuePage } from './queue/QueuePage.js';
import { Results } from './replay/Results.js';
import { Games } from './shell/games.js';
import { Lazy } from './shell/Lazy.js';
import { Message } from './shell/Page.js';
import { useRoute } from './shell/router.js';

function pageAt([section, id, name]: string[]): VNode {
  if (!section) return <Home />;
  if (section === 'join' && id) return <Invitation code={id} />;
  if (section === 'rooms' && id) return <RoomPage roomId={id} />;
  if (section === 'world' && name) return <WorldPage gameId={id} worldKey={name} />;
  if (section === 'queue' && name) return <QueuePage gameId={id} queueName={name} />;
  if (section === 'leaderboards' && name) return <LeaderboardPage game={id} queue={name} />;
  if (section === 'replays')
    return id ? <Lazy load={() => import('./replay/ReplayPage.js')} props={{ roomId: id }} /> : <Results />;
  if (section === 'admin') return <Lazy load={() => import('./admin/AdminPage.js')} props={{}} />;
  return <Message title="No such page">Part of the address may be missing.</Message>;
}

export function App(): VNode {
  const { parts, visit } = useRoute();
  return (
    <Games>
      <Fragment key={visit}>{pageAt(parts)}</Fragment>
    </Games>
  );
}
