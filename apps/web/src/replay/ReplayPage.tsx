import type { VNode } from 'preact';
import { describeReplay, RecordError, ReplayPlayer, type RecordProblem } from '#core/record';
import { useLoaded } from '../shell/hooks.js';
import { Loading, Message, Reload } from '../shell/Page.js';
import { explain, isRefusal } from '../shell/refusals.js';
import { keptSeat } from '../match/seats.js';
import { loadGame, lobby, type GameModule } from '../shell/server.js';
import { ReplayViewer } from './ReplayViewer.js';

const PROBLEMS: Record<RecordProblem, string> = {
  damaged: 'This replay is damaged',
  'newer-format': 'This replay is in a newer format',
  'missing-build': 'This replay’s rules are gone',
  'other-schema': 'This replay does not fit its game',
};

/** Undefined for a build that the server no longer keeps. A failed import does not say why it failed, so ask first. */
async function loadKept(game: string, build: string): Promise<GameModule | undefined> {
  try {
    await lobby.game(game, build);
  } catch (error) {
    if (isRefusal(error, 'build_not_found', 'unknown_game')) return undefined;
    throw error;
  }
  return loadGame({ game, build });
}

async function open(roomId: string): Promise<{ replay: ReplayPlayer; modules: Map<string, GameModule | undefined> }> {
  // A private room's code comes after the #, which keeps it out of proxies' logs.
  const seat = keptSeat(roomId);
  const { bytes } = await lobby.replay(roomId, { code: location.hash.slice(1) || seat?.code, token: seat?.token });
  const { game, builds } = describeReplay(bytes);
  const modules = new Map(
    await Promise.all(builds.map(async ({ build }) => [build, await loadKept(game, build)] as const)),
  );
  return { replay: new ReplayPlayer(bytes, (build) => modules.get(build)?.game), modules };
}

export default function ReplayPage({ roomId }: { roomId: string }): VNode {
  const { value, error } = useLoaded(() => open(roomId), [roomId]);
  if (value?.replay.lastTick === 0)
    return <Message title="Nothing to replay">The room closed before its match began.</Message>;
  if (value) return <ReplayViewer {...value} />;
  if (!error) return <Loading>Loading the replay…</Loading>;
  if (error instanceof RecordError) return <Message title={PROBLEMS[error.problem]}>{error.message}</Message>;
  if (isRefusal(error, 'room_not_ended'))
    return <Message title="No replay yet">It can be watched once the match has ended.</Message>;
  if (isRefusal(error, 'forbidden', 'unauthorized'))
    return <Message title="This replay is for its players">It opens in the browser tab that played the match.</Message>;
  if (isRefusal(error, 'replay_not_found', 'room_not_found')) {
    return (
      <Message title="No such replay">
        Old replays make way for new ones, a match that never began has none, and a private room’s needs its full link.
      </Message>
    );
  }
  return (
    <Message title="The replay did not load" action={<Reload />}>
      {explain(error)}
    </Message>
  );
}
