import type { VNode } from 'preact';
import { Dialog } from '../ui/Dialog.js';
import { HowToPlay } from './HowToPlay.js';
import { groupCode, invitationPath, InviteLink } from './Invite.js';
import { LeaveLink } from './Leave.js';
import type { LiveMatch } from './live.js';
import { Roster } from './Roster.js';
import { LiveScores } from './Scores.js';

interface Props {
  live: LiveMatch;
  onNetwork(): void;
  onClose(): void;
}

export function Menu({ live, onNetwork, onClose }: Props): VNode {
  const { connection, roster } = live;
  const { schema } = live.module.game;
  const { room, code } = connection.seat;
  function toggleNetwork() {
    onNetwork();
    onClose();
  }
  return (
    <Dialog title={room.name} onClose={onClose}>
      <div class="form">
        <div class="actions">
          <button class="primary" onClick={onClose}>
            Resume
          </button>
          <button onClick={toggleNetwork}>Network</button>
          <LeaveLink class="button">Leave</LeaveLink>
        </div>
        {room.queue?.rated && !!connection.player && <small>This match is rated, and leaving counts as a loss.</small>}
        <LiveScores of={connection} schema={schema} />
        <details>
          <summary>In this room ({roster.length})</summary>
          <Roster live={live} />
        </details>
        {!room.queue && (
          <div class="field">
            <span>Invite friends{!room.key && ` with the code ${groupCode(code)}`}</span>
            <InviteLink path={invitationPath(connection.seat)} />
          </div>
        )}
        <HowToPlay live={live} />
      </div>
    </Dialog>
  );
}
