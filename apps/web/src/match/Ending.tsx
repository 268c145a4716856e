import type { VNode } from 'preact';
import type { CloseReason, Connection, EndReason, Room } from 'roomkeep/client';
import { useLoaded } from '../shell/hooks.js';
import { BackToLobby, Reload } from '../shell/Page.js';
import { useClickGuard } from '../shell/pointer.js';
import { lobby } from '../shell/server.js';
import { Result } from './Result.js';

type Disconnection = Exclude<CloseReason, EndReason>;

/** The room goes on without this player. `again` labels a way back in. */
const DISCONNECTIONS: Record<Disconnection, { title: string; why: string; again?: string }> = {
  left: { title: 'You left the room', why: 'Your seat is free for someone else.' },
  disconnected: { title: 'You are disconnected', why: 'Your seat is held for a while.', again: 'Join again' },
  kicked: {
    title: 'You were removed',
    why: 'The room’s creator, the game or the server’s operator removed you from this room.',
  },
  'timed-out': {
    title: 'The connection was lost',
    why: 'It stayed down for too long, so your seat was given up.',
    again: 'Join again',
  },
  unreachable: {
    title: 'The server cannot be reached',
    why: 'It has not answered for five minutes. If it was stopped, the match goes on once it is started again.',
    again: 'Try again',
  },
  replaced: {
    title: 'You are playing elsewhere',
    why: 'Your seat was opened in another tab or window.',
    again: 'Play here instead',
  },
  incompatible: {
    title: 'The game has changed',
    why: 'This room now runs a version that this page does not have.',
    again: 'Load the new version',
  },
};
const isDisconnection = (reason: CloseReason): reason is Disconnection => reason in DISCONNECTIONS;

/** Why the connection closed, and what can be done next. */
export function Ending({ connection }: { connection: Connection }): VNode {
  const guarded = useClickGuard();
  const { closeReason = 'lost' } = connection;
  return (
    <div class="ending">
      {isDisconnection(closeReason) ? (
        <section class="paper card" role="alert">
          <h1>{DISCONNECTIONS[closeReason].title}</h1>
          <p>{DISCONNECTIONS[closeReason].why}</p>
          <div class="actions" inert={guarded}>
            {DISCONNECTIONS[closeReason].again && <Reload>{DISCONNECTIONS[closeReason].again}</Reload>}
            <BackToLobby />
          </div>
        </section>
      ) : (
        <OwnResult connection={connection} endReason={closeReason} guarded={guarded} />
      )}
    </div>
  );
}

/** The connection has the scores at once. Who left, and whether there is a replay, come from the lobby. */
function OwnResult({
  connection,
  endReason,
  guarded,
}: {
  connection: Connection;
  endReason: EndReason;
  guarded: boolean;
}): VNode {
  const { seat, result } = connection;
  const stored = useLoaded(() => lobby.room(seat.room.id, seat), [seat]).value;
  const room = { ...(stored ?? { ...seat.room, replay: 'none' }), endReason, result } as Room;
  return <Result room={room} code={seat.code} seat={seat} guarded={guarded} />;
}
