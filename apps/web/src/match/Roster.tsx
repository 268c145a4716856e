import type { VNode } from 'preact';
import type { Connection, RosterEntry } from 'roomkeep/client';
import { useAction } from '../shell/hooks.js';
import { Problem } from '../shell/refusals.js';
import { lobby } from '../shell/server.js';
import { Icon } from '../ui/Icon.js';

interface Props {
  connection: Connection;
  roster: readonly RosterEntry[];
  /** How many empty seats to draw. */
  vacancies?: number;
}

export const isCreator = ({ seat }: Connection, roster: readonly RosterEntry[]): boolean =>
  roster.some(({ id, creator }) => creator && id === seat.memberId);

export function Roster({ connection, roster, vacancies = 0 }: Props): VNode {
  const { seat } = connection;
  const removal = useAction();
  const mayRemove = isCreator(connection, roster);
  const entry = ({ id, player, name, creator, connected }: RosterEntry) => (
    <li key={id}>
      <span class={connected ? 'seat-number lit' : 'seat-number'}>
        {player || <Icon name="eye" label="Spectator" />}
      </span>
      <bdi>{name}</bdi>
      {id === seat.memberId && <span class="badge">You</span>}
      {creator && <span class="badge">Creator</span>}
      {!connected && <small>away</small>}
      {mayRemove && id !== seat.memberId && (
        <button
          class="small danger"
          aria-label={`Remove ${name}`}
          onClick={() => removal.run(() => lobby.kick(seat, id))}
        >
          Remove
        </button>
      )}
    </li>
  );
  return (
    <>
      <ul class="roster" aria-label="In this room">
        {roster
          .filter(({ player }) => player)
          .sort((a, b) => a.player - b.player)
          .map(entry)}
        {Array.from({ length: vacancies }, (_, index) => (
          <li key={`vacant ${index}`} class="soft" aria-hidden="true">
            <span class="seat-number" /> Free seat
          </li>
        ))}
        {roster.filter(({ player }) => !player).map(entry)}
      </ul>
      <Problem error={removal.error} />
    </>
  );
}
