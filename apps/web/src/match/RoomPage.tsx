import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { LobbyError, type Connection, type Room } from 'roomkeep/client';
import { CannotOpen, JoinPage } from '../lobby/JoinPage.js';
import { Loading, Message, Page } from '../shell/Page.js';
import { isRefusal } from '../shell/refusals.js';
import { claimFreshSeat, forgetSeat, keptSeat, type KeptSeat } from '../shell/seats.js';
import { loadGame, lobby, type GameModule } from '../shell/server.js';
import { Match } from './Match.js';
import { Result } from './Result.js';

const RETRY_MS = 1500;
const SEAT_EXPIRED = new LobbyError('seat_expired', 0, 'This seat is no longer held.');

type Visit =
  | { readonly at: 'seat'; readonly connection: Connection; readonly module: GameModule }
  | { readonly at: 'join'; readonly room: Room; readonly code?: string; readonly refusal?: unknown }
  | { readonly at: 'result'; readonly room: Room; readonly seat: KeptSeat }
  | { readonly at: 'retrying' | 'failure'; readonly error: unknown };

/** Goes as far into a room as this tab may: to its seat if it has one, and otherwise to the join page. */
async function visit(roomId: string): Promise<Visit> {
  const kept = keptSeat(roomId);
  if (!kept) return { at: 'join', room: await lobby.room(roomId) };
  try {
    const seat = claimFreshSeat(roomId) ?? (await lobby.renew(kept));
    const module = await loadGame(seat.room);
    return { at: 'seat', module, connection: await lobby.enter(seat, { game: module.game }) };
  } catch (error) {
    if (isRefusal(error, 'unreachable', 'unavailable', 'no_capacity', 'rate_limited')) return { at: 'retrying', error };
    if (isRefusal(error, 'room_ended')) return { at: 'result', room: await lobby.room(roomId, kept), seat: kept };
    if (isRefusal(error, 'seat_expired', 'kicked', 'room_not_found')) forgetSeat(roomId);
    // A private room is not found by a seat that has expired, but its code still opens it.
    if (!isRefusal(error, 'seat_expired', 'room_not_found')) throw error;
    const room = await lobby.room(roomId, { code: kept.code });
    return { at: 'join', room, code: kept.code, refusal: SEAT_EXPIRED };
  }
}

function giveUp(visit: Visit): void {
  if (visit.at !== 'seat') return;
  const { connection } = visit;
  // A seat in a room that has ended is kept, since it still opens the result and the next room.
  if (connection.status !== 'closed' || connection.closeReason === 'kicked') forgetSeat(connection.seat.room.id);
  void connection.leave();
}

export function RoomPage({ roomId }: { roomId: string }): VNode {
  const [state, setState] = useState<Visit>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let current = true;
    const visiting = visit(roomId).catch((error: unknown): Visit => ({ at: 'failure', error }));
    void visiting.then((reached) => {
      if (!current) return;
      setState(reached);
      if (reached.at === 'retrying') setTimeout(() => setAttempt(attempt + 1), RETRY_MS);
    });
    return () => {
      current = false;
      void visiting.then(giveUp);
    };
  }, [roomId, attempt]);

  switch (state?.at) {
    case undefined:
      return <Loading>Opening the room…</Loading>;
    case 'retrying':
      return <Message title="Trying to get your seat back…">{(state.error as Error).message}</Message>;
    case 'seat':
      return <Match connection={state.connection} module={state.module} />;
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
