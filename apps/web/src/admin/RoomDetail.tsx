import type { VNode } from 'preact';
import type { Admin, AdminRoom, RoomMember } from 'roomkeep/client';
import { formatAge, formatNumber, TRANSPORT_NAMES } from '../shell/format.js';
import { useAutofocus } from '../shell/hooks.js';
import { Facts } from '../ui/Facts.js';
import { Icon } from '../ui/Icon.js';
import { Name } from '../ui/Names.js';
import type { Confirmation } from '../ui/Confirm.js';
import { Table } from './tables.js';

interface Props {
  admin: Admin;
  room: AdminRoom;
  ask(request: Confirmation): void;
  onBack(): void;
}

export function RoomDetail({ admin, room, ask, onBack }: Props): VNode {
  const { id, stats } = room;
  function connectionOf(member: RoomMember): string {
    const transport = stats?.transports?.[member.id];
    return transport ? TRANSPORT_NAMES[transport] : 'connected';
  }
  const close = () =>
    ask({
      verb: 'Close',
      subject: room.name,
      consequence: 'Its match ends now, for everyone in it.',
      act: () => admin.close(id),
    });
  const kick = (member: RoomMember) =>
    ask({
      verb: 'Kick',
      subject: member.name,
      consequence: 'They lose their seat. The match goes on.',
      act: () => admin.kick(id, member.id),
    });

  return (
    <section class="paper listing" ref={useAutofocus('button')}>
      <header>
        <button class="small" onClick={onBack}>
          <Icon name="left" /> All rooms
        </button>
        <button class="small danger" onClick={close}>
          Close the room
        </button>
      </header>
      <Facts
        of={{
          Id: id,
          Game: room.game,
          State: room.state,
          Opened: formatAge(room.createdAt),
          Host: room.host,
          'UDP port': `${room.udpPort}`,
          ...(stats && {
            Tick: formatNumber(stats.tick),
            Entities: formatNumber(stats.entities),
            'Fallbacks to WebSocket': formatNumber(stats.fallbacks ?? 0),
          }),
        }}
      />
      <Table label="Members" columns={['Name', 'Seat', 'Connection', '']} items={room.members}>
        {(member) => (
          <>
            <th scope="row">
              <Name of={member} /> {member.creator && <span class="badge">Creator</span>}
            </th>
            <td>
              {member.player || 'spectator'}
              {member.team > 0 && `, team ${member.team}`}
            </td>
            <td>{member.connected ? connectionOf(member) : 'away'}</td>
            <td>
              <button class="small danger" aria-label={`Kick ${member.name}`} onClick={() => kick(member)}>
                Kick
              </button>
            </td>
          </>
        )}
      </Table>
      {room.members.length === 0 && <p class="soft">Nobody is in this room.</p>}
    </section>
  );
}
