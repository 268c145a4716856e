import type { ComponentChildren, VNode } from 'preact';
import { useLoaded } from '../shell/hooks.js';
import { Link } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { useObserved } from '../shell/storage.js';
import { liveMatch } from './live.js';
import { forgetSeat, keptSeats, leaveMatch, type KeptSeat } from './seats.js';

export function LeaveLink(props: { class: string; children: ComponentChildren }): VNode {
  return <Link {...props} href="/" onFollow={leaveMatch} />;
}

/** Outside a room: the way back to the seat that this tab still has. */
export function HeldSeat(): VNode | null {
  const live = useObserved(liveMatch);
  const newest = useObserved(keptSeats).at(0);
  if (!live) return newest ? <UnconnectedSeat seat={newest} /> : null;

  const { room } = live.connection.seat;
  const news =
    live.status === 'closed' ? 'You are no longer in' : live.started ? 'You are still playing in' : undefined;
  return <SeatNotice room={room} news={news} onLeave={live.status === 'closed' ? undefined : leaveMatch} />;
}

/** After a page load there is no connection, and only the server knows whether the seat is still held. */
function UnconnectedSeat({ seat }: { seat: KeptSeat }): VNode | null {
  const room = useLoaded(() => lobby.room(seat.room.id, seat), [seat]).value;
  if (!room || room.state === 'ended' || !room.members.some(({ id }) => id === seat.memberId)) return null;
  function leave() {
    forgetSeat(seat.room.id);
    // If this fails, the seat runs out by itself.
    void Promise.allSettled([lobby.leave(seat)]);
  }
  return <SeatNotice room={room} onLeave={leave} />;
}

function SeatNotice(props: { room: { id: string; name: string }; news?: string; onLeave?(): unknown }): VNode {
  const { room, news = 'You still have a seat in', onLeave } = props;
  return (
    <aside class="paper held-seat" aria-label="Your seat">
      <p role="status">
        {news} <bdi>{room.name}</bdi>. {onLeave && <small>Joining another room leaves it.</small>}
      </p>
      <div class="actions">
        <Link href={`/rooms/${room.id}`} class="button primary small">
          {onLeave ? 'Return to the room' : 'See how it ended'}
        </Link>
        {onLeave && (
          <button class="small" onClick={onLeave}>
            Leave
          </button>
        )}
      </div>
    </aside>
  );
}
