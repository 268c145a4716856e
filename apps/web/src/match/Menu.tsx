import type { VNode } from 'preact';
import type { Connection, RosterEntry } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import { Dialog } from '../ui/Dialog.js';
import { HowToPlay } from './HowToPlay.js';
import { groupCode, InviteLink } from './Invite.js';
import { LeaveLink } from './Leave.js';
import { Roster } from './Roster.js';
import { LiveScores } from './Scores.js';

interface Props {
  connection: Connection;
  schema: Schema;
  roster: readonly RosterEntry[];
  onNetwork(): void;
  onClose(): void;
}

export function Menu({ connection, schema, roster, onNetwork, onClose }: Props): VNode {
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
        <LiveScores connection={connection} schema={schema} />
        <details>
          <summary>In this room ({roster.length})</summary>
          <Roster connection={connection} roster={roster} />
        </details>
        <div class="field">
          <span>Invite friends with the code {groupCode(code)}</span>
          <InviteLink code={code} />
        </div>
        <HowToPlay game={room.game} />
      </div>
    </Dialog>
  );
}
