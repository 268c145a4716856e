import type { VNode } from 'preact';
import type { CloseReason, Connection, EndReason } from 'roomkeep/client';
import { BackToLobby, Reload } from '../shell/Page.js';
import { useClickGuard } from '../shell/pointer.js';
import { Result } from './Result.js';

type Disconnection = Exclude<CloseReason, EndReason>;

/** The room goes on without this player. `again` labels a way back in. */
const DISCONNECTIONS: Record<Disconnection, { title: string; why: string; again?: string }> = {
  left: { title: 'You left the room', why: 'Your seat is free for someone else.' },
  disconnected: { title: 'You are not connected', why: 'Your seat is kept for a while.', again: 'Go back in' },
  kicked: { title: 'You were removed', why: 'The room’s creator or the server’s operator removed you from this room.' },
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
  const { seat, result, closeReason = 'lost' } = connection;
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
        <Result
          room={{ ...seat.room, endReason: closeReason, result }}
          code={seat.code}
          seat={seat}
          guarded={guarded}
        />
      )}
    </div>
  );
}
