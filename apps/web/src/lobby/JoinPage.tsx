import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { MAX_PASSWORD_LENGTH, type Room } from 'roomkeep/client';
import { Result } from '../match/Result.js';
import { GameMark, useAbout } from '../shell/games.js';
import { useAction, useAutofocus, useLoaded } from '../shell/hooks.js';
import { Loading, Message, Page, Reload } from '../shell/Page.js';
import { explain, isRefusal, Problem } from '../shell/refusals.js';
import { navigate } from '../shell/router.js';
import { asksPassword, joinRoom, keptSeat } from '../match/seats.js';
import { loadGame, lobby } from '../shell/server.js';
import { Field, Form } from '../ui/Form.js';
import { Names } from '../ui/Names.js';
import { NameField, playerName } from './name.js';
import { hasFreeSeat } from './RoomRow.js';

/** Where an invitation's link leads. */
export function Invitation({ code }: { code: string }): VNode {
  const { value: room, error } = useLoaded(() => lobby.find(code), [code]);
  const seated = room && keptSeat(room.id);
  useEffect(() => seated && navigate(`/rooms/${room.id}`, { replace: true }), [seated]);

  if (isRefusal(error, 'room_not_found', 'bad_request')) {
    return (
      <Message title="No room has that code">
        Check it with whoever invited you. Capitals and spaces do not matter.
      </Message>
    );
  }
  if (error) return <CannotOpen error={error} />;
  return room && !seated ? <JoinPage room={room} code={code} /> : <Loading />;
}

export function CannotOpen({ error }: { error: unknown }): VNode {
  return (
    <Message title="This room cannot be opened" action={!isRefusal(error, 'room_not_found', 'kicked') && <Reload />}>
      {explain(error)}
    </Message>
  );
}

/** A room, for someone who has no seat in it. `refusal` is why they lost the one that they had. */
export function JoinPage({ room, code, refusal }: { room: Room; code?: string; refusal?: unknown }): VNode {
  return (
    <Page title={room.name}>
      {room.state === 'ended' ? (
        <Result room={room} code={code} />
      ) : (
        <JoinCard room={room} code={code} refusal={refusal} />
      )}
    </Page>
  );
}

function JoinCard({ room, code, refusal }: { room: Room; code?: string; refusal?: unknown }): VNode {
  const { title } = useAbout(room.game);
  const joining = useAction();
  const players = room.members.filter(({ player }) => player);
  // The game arrives while they type their name; a failure shows when they join.
  useLoaded(() => loadGame(room), [room.build]);

  function join(form: FormData) {
    const password = form.get('password')?.toString();
    const request = { name: playerName(), code, password, spectator: form.has('spectator') };
    joining.run((signal) => joinRoom(room, request, signal));
  }

  return (
    <section class="paper card" ref={useAutofocus()}>
      <p class="kicker">
        <GameMark id={room.game} /> {title} · {room.state === 'waiting' ? 'waiting to start' : 'being played'}
      </p>
      <h1>
        <bdi>{room.name}</bdi>
      </h1>
      <p class="soft">
        {room.players} of {room.maxPlayers} seats taken{players.length > 0 && ': '}
        <Names of={players} />
      </p>
      <Form onSubmit={join}>
        <NameField />
        {asksPassword(room) && (
          <Field label="Password">
            <input type="password" name="password" required autocomplete="off" maxLength={MAX_PASSWORD_LENGTH} />
          </Field>
        )}
        <Problem error={joining.error ?? refusal} />
        {!hasFreeSeat(room) && !joining.error && (
          <p>
            {room.joinable ? 'Every seat is taken at the moment.' : 'This match takes no new players.'}
            {room.spectators && ' You can still watch.'}
          </p>
        )}
        <div class="actions">
          <button class="primary">{joining.busy ? 'Joining…' : 'Join the room'}</button>
          {room.spectators && <button name="spectator">Watch</button>}
        </div>
      </Form>
    </section>
  );
}
