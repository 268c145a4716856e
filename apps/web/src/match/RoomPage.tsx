import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { LobbyError, type Room } from 'roomkeep/client';
import { CannotOpen, JoinPage } from '../lobby/JoinPage.js';
import { Loading, Message, Page } from '../shell/Page.js';
import { isRefusal } from '../shell/refusals.js';
import { loadGame, lobby, reloadForUpdate } from '../shell/server.js';
import { useObserved } from '../shell/storage.js';
import { followMatch, liveMatch } from './live.js';
import { Match } from './Match.js';
import { Result } from './Result.js';
import { claimFreshSeat, forgetSeat, keptSeat, leaveMatch, type KeptSeat } from './seats.js';

const RETRY_MS = 1500;
const SEAT_EXPIRED = new LobbyError('seat_expired', 0, 'This seat is no longer held.');
const SEAT_REPLACED = new Error('Your seat was opened in another tab or window. Join to play here instead.');

type Visit =
  | { readonly at: 'seat' | 'reloading' }
  | { readonly at: 'join'; readonly room: Room; readonly code?: string; readonly refusal?: unknown }
  | { readonly at: 'result'; readonly room: Room; readonly seat: KeptSeat }
  | { readonly at: 'retrying' | 'failure'; readonly error: unknown };

/** Back and Forward in quick succession must not open two connections to one seat, so visits take turns. */
let lastVisit: Promise<unknown> = Promise.resolve();

async function enter(kept: KeptSeat): Promise<void> {
  const seat = claimFreshSeat(kept.room.id) ?? (await lobby.renew(kept));
  const module = await loadGame(seat.room);
  const connection = await lobby.enter(seat, { game: module.game, build: seat.room.build });
  // They may have left from the home page meanwhile.
  if (!keptSeat(kept.room.id)) return connection.leave();
  void leaveMatch();
  followMatch(connection, module);
}

/** Goes as far into a room as this tab may: to its seat if it has one, and otherwise to the join page. */
async function visit(roomId: string): Promise<Visit> {
  const live = liveMatch.value;
  if (live?.connection.seat.room.id === roomId && live.status !== 'closed') return { at: 'seat' };
  const kept = keptSeat(roomId);
  if (!kept) return { at: 'join', room: await lobby.room(roomId) };
  try {
    await enter(kept);
    return { at: 'seat' };
  } catch (error) {
    if (isRefusal(error, 'unreachable', 'unavailable', 'no_capacity', 'rate_limited')) return { at: 'retrying', error };
    if (isRefusal(error, 'outdated_client') && reloadForUpdate()) return { at: 'reloading' };
    if (isRefusal(error, 'room_ended')) return { at: 'result', room: await lobby.room(roomId, kept), seat: kept };
    if (isRefusal(error, 'seat_expired', 'kicked', 'room_not_found')) forgetSeat(roomId);
    // A private room is not found by a seat that has expired, but its code still opens it.
    if (!isRefusal(error, 'seat_expired', 'room_not_found')) throw error;
    const room = await lobby.room(roomId, { code: kept.code });
    // A member who has outlived this token has a later one.
    const isReplaced = room.members.some(({ id, bot }) => id === kept.memberId && !bot);
    return { at: 'join', room, code: kept.code, refusal: isReplaced ? SEAT_REPLACED : SEAT_EXPIRED };
  }
}

/** Once the player has seen how their connection ended, the home page has nothing to lead them back to. */
function forgetEnded(roomId: string): void {
  const connection = liveMatch.value?.connection;
  if (connection?.seat.room.id !== roomId || connection.status !== 'closed') return;
  if (connection.closeReason === 'kicked') forgetSeat(roomId);
  liveMatch.value = undefined;
}

export function RoomPage({ roomId }: { roomId: string }): VNode {
  const live = useObserved(liveMatch);
  const [state, setState] = useState<Visit>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    lastVisit = lastVisit
      .then(() => visit(roomId))
      .catch((error: unknown): Visit => ({ at: 'failure', error }))
      .then((reached) => {
        setState(reached);
        if (reached.at === 'retrying') setTimeout(() => setAttempt(attempt + 1), RETRY_MS);
      });
    return () => forgetEnded(roomId);
  }, [roomId, attempt]);
  const isOutdated = state?.at === 'seat' && live?.connection.closeReason === 'incompatible';
  useLayoutEffect(() => void (isOutdated && reloadForUpdate() && setState({ at: 'reloading' })), [isOutdated]);

  switch (state?.at) {
    case undefined:
    case 'seat':
      return state && live ? <Match live={live} /> : <Loading>Opening the room…</Loading>;
    case 'reloading':
      return <Loading>Loading the new version…</Loading>;
    case 'retrying':
      return <Message title="Trying to get your seat back…">{(state.error as Error).message}</Message>;
    case 'join':
      return <JoinPage room={state.room} code={state.code} refusal={state.refusal} />;
    case 'result':
      return (
        <Page title={state.room.name}>
          <Result room={state.room} code={state.seat.code} seat={state.seat} />
        </Page>
      );
    case 'failure':
      return <CannotOpen error={state.error} />;
  }
}
