import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { GameInfo } from 'roomkeep/client';
import { HeldSeat } from '../match/Leave.js';
import { PartyDialog, partyQueuesOf } from '../queue/PartyDialog.js';
import { enterQueue, leaderboardPath, queuePath } from '../queue/paths.js';
import { toWords } from '../shell/format.js';
import { useAbout, useGames } from '../shell/games.js';
import { useAction } from '../shell/hooks.js';
import { Page } from '../shell/Page.js';
import { Problem } from '../shell/refusals.js';
import { Link, navigate } from '../shell/router.js';
import { quickJoin } from '../match/seats.js';
import { Emblem } from '../ui/Emblem.js';
import { Form } from '../ui/Form.js';
import { Icon } from '../ui/Icon.js';
import { CreateDialog } from './CreateDialog.js';
import { pathOfInvitation } from './invitation.js';
import { NameField, playerName } from './name.js';
import { RoomList } from './RoomList.js';
import { WorldDialog } from './World.js';

type GameDialog = (props: { game: GameInfo; onClose(): void }) => VNode;

export function Home(): VNode {
  const games = useGames();
  const [dialog, setDialog] = useState<{ Component: GameDialog; game: GameInfo }>();
  const joining = useAction();
  const joinAny = ({ id: game, build }: GameInfo) =>
    joining.run((signal) => quickJoin({ game, build }, { name: playerName(), signal }));

  return (
    <Page title="Rooms" aside={<NameField />}>
      <HeldSeat />
      <div class="welcome">
        <h1>
          Take a key. <em>Bring friends.</em>
        </h1>
        <CodeForm />
      </div>
      <Problem error={joining.error} />
      <ul class="rack" aria-label="Games" aria-busy={joining.busy}>
        {games.map((game) => (
          <GameTag
            key={game.id}
            game={game}
            onQuickJoin={() => joinAny(game)}
            onOpen={(Component) => setDialog({ Component, game })}
          />
        ))}
      </ul>
      <RoomList />
      {dialog && <dialog.Component game={dialog.game} onClose={() => setDialog(undefined)} />}
    </Page>
  );
}

function GameTag({
  game,
  onQuickJoin,
  onOpen,
}: {
  game: GameInfo;
  onQuickJoin(): void;
  onOpen(dialog: GameDialog): void;
}): VNode {
  const { id, title, description, minPlayers, maxPlayers, queues } = game;
  const rated = queues.find(({ rated }) => rated);
  return (
    <li class="hook" data-tint={useAbout(id).tint}>
      <div class="key-tag">
        <Emblem id={id} />
        <h2>{title}</h2>
        <small>
          {minPlayers < maxPlayers && `${minPlayers} to `}
          {maxPlayers} {maxPlayers === 1 ? 'player' : 'players'}
          {rated && [
            ' · ',
            <Link href={leaderboardPath(id, rated.name)} aria-label={`Leaderboard of ${title}`}>
              Leaderboard
            </Link>,
          ]}
        </small>
        <p>{description}</p>
        <div class="actions">
          {game.persistent && (
            <button class="primary" aria-label={`Enter a world of ${title}`} onClick={() => onOpen(WorldDialog)}>
              Enter a world
            </button>
          )}
          <button
            class={game.persistent ? undefined : 'primary'}
            aria-label={`Quick join ${title}`}
            onClick={onQuickJoin}
          >
            Quick join
          </button>
          {queues.map(({ name }) => (
            <button key={name} aria-label={`${toWords(name)} ${title}`} onClick={() => enterQueue(queuePath(id, name))}>
              {toWords(name)}
            </button>
          ))}
        </div>
        <div class="actions">
          <button aria-label={`New room for ${title}`} onClick={() => onOpen(CreateDialog)}>
            New room
          </button>
          {partyQueuesOf(game).length > 0 && (
            <button aria-label={`Party for ${title}`} onClick={() => onOpen(PartyDialog)}>
              Party
            </button>
          )}
        </div>
      </div>
    </li>
  );
}

function CodeForm(): VNode {
  const [typed, setTyped] = useState('');
  return (
    <Form class="inline-form" onSubmit={() => typed.trim() && navigate(pathOfInvitation(typed))}>
      <input
        required
        aria-label="Invitation code"
        placeholder="Invitation code"
        autocomplete="off"
        autocapitalize="characters"
        spellcheck={false}
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      <button>
        <Icon name="key" /> Enter
      </button>
    </Form>
  );
}
