// A persistent game's world, which is found by its key.
import type { VNode } from 'preact';
import { MAX_KEY_LENGTH, type GameInfo } from 'roomkeep/client';
import { quickJoin } from '../match/seats.js';
import { GameMark, useGame } from '../shell/games.js';
import { useAction, useAutofocus } from '../shell/hooks.js';
import { Message, Page } from '../shell/Page.js';
import { Problem } from '../shell/refusals.js';
import { Dialog } from '../ui/Dialog.js';
import { Field, Form } from '../ui/Form.js';
import { NameField, playerName } from './name.js';

export function WorldDialog({ game, onClose }: { game: GameInfo; onClose(): void }): VNode {
  return (
    <Dialog title={`Enter a world of ${game.title}`} onClose={onClose}>
      <WorldForm game={game} />
    </Dialog>
  );
}

/** Where a world's link leads. */
export function WorldPage({ gameId, worldKey }: { gameId: string; worldKey: string }): VNode {
  const game = useGame(gameId);
  const card = useAutofocus();
  if (!game) return <Message title="No such game">This server may no longer have it.</Message>;
  return (
    <Page title={worldKey}>
      <section class="paper card" ref={card}>
        <p class="kicker">
          <GameMark id={game.id} /> {game.title} · world
        </p>
        <h1>
          <bdi>{worldKey}</bdi>
        </h1>
        <WorldForm game={game} worldKey={worldKey} />
      </section>
    </Page>
  );
}

/** Asks for whichever is not known yet: the world's key, or the player's name. */
function WorldForm({ game, worldKey }: { game: GameInfo; worldKey?: string }): VNode {
  const entering = useAction();
  function enter(form: FormData) {
    const key = worldKey ?? String(form.get('key')).trim();
    entering.run((signal) => quickJoin({ game: game.id, build: game.build }, { name: playerName(), key, signal }));
  }
  return (
    <Form onSubmit={enter}>
      {worldKey ? (
        <NameField />
      ) : (
        <Field label="World" hint="A new name makes a new world. Anyone who knows it can enter.">
          <input name="key" required dir="auto" autocapitalize="off" spellcheck={false} maxLength={MAX_KEY_LENGTH} />
        </Field>
      )}
      <Problem error={entering.error} />
      <button class="primary">{entering.busy ? 'Entering…' : 'Enter the world'}</button>
    </Form>
  );
}
