import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Connection } from 'roomkeep/client';
import { InputPanel } from '../inspector/InputPanel.js';
import { Inspector } from '../inspector/Inspector.js';
import { useAbout } from '../shell/games.js';
import { useDocumentEvent } from '../shell/hooks.js';
import { explain } from '../shell/refusals.js';
import { useTitle } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { toggleMute } from '../shell/sound.js';
import { IconButton } from '../ui/Icon.js';
import { Chat } from './Chat.js';
import { Ending } from './Ending.js';
import { useMatchKeys } from './keys.js';
import { hasChat, type LiveMatch } from './live.js';
import { changeLog, chatLog } from './log.js';
import { Menu } from './Menu.js';
import { MuteButton } from './MuteButton.js';
import { NetworkOverlay } from './NetworkOverlay.js';
import { LiveScores } from './Scores.js';
import { Stage, type ViewSource } from './Stage.js';
import { WaitingRoom } from './WaitingRoom.js';

function sourceOf(connection: Connection): ViewSource {
  const playing = connection.player !== 0;
  return {
    player: connection.player,
    playing,
    setInput: (input) => playing && connection.setInput(input),
    command: (...command) => playing && connection.command(...command),
    roster: () => connection.roster(),
    assetUrl: (path) => lobby.assetUrl(connection.seat.room.game, path),
    scene: () => connection.scene(),
    onDrawn: (listener) => connection.on('drawn', listener),
  };
}

/** Everything between taking a seat and leaving it. */
export function Match({ live }: { live: LiveMatch }): VNode {
  const { connection, status, phase, started, module, buildError } = live;
  const { room } = connection.seat;
  const source = useMemo(() => sourceOf(connection), [connection]);
  const [panel, setPanel] = useState<'chat' | 'menu'>();
  const [scoresShown, showScores] = useState(false);
  const [networkShown, showNetwork] = useState(false);
  const toggleNetwork = () => showNetwork((shown) => !shown);
  const closed = status === 'closed';
  const underWay = started && !closed;
  const pageHasKeyboard = !underWay || panel !== undefined;

  function openChat(toTeam: boolean) {
    if (!hasChat(live)) return;
    // A line that was begun for the team stays the team's.
    if (!chatLog.value.draft) changeLog({ toTeam });
    setPanel('chat');
  }

  useTitle(room.name);
  useMatchKeys({
    pageHasKeyboard,
    play: module.view && { scores: showScores, chat: openChat },
    escape: () => underWay && setPanel(panel ? undefined : 'menu'),
    mute: toggleMute,
    network: toggleNetwork,
  });
  // A view that is in a background tab, or has gone with its page, would never see a key's release.
  useEffect(() => {
    const release = () => document.hidden && source.setInput({});
    document.addEventListener('visibilitychange', release);
    return () => {
      document.removeEventListener('visibilitychange', release);
      source.setInput({});
    };
  }, [source]);
  useDocumentEvent('pointerdown', ({ target }) => {
    if (panel === 'chat' && !(target as Element).closest('.chat, .corner')) setPanel(undefined);
  });

  let banner: string | undefined;
  if (status === 'reconnecting') banner = 'Connection lost. Reconnecting… your place is being held.';
  else if (phase === 'resuming') banner = 'The match was restored. It goes on as soon as the others are back.';
  else if (buildError) banner = explain(buildError);

  return (
    <div
      class="match"
      data-tint={useAbout(room.game).tint}
      data-in-play={(!pageHasKeyboard && !!module.view) || undefined}
    >
      {started && module.view && <Stage view={module.view} source={source} />}
      {underWay && !module.view && (
        <Inspector read={() => connection.state()}>
          {source.playing && <InputPanel schema={module.game.schema} controls={connection} />}
        </Inspector>
      )}
      {!started && !closed && <WaitingRoom live={live} />}
      {underWay && (
        <>
          {/* A click must not leave the focus here, or the game's Space would press the button again. */}
          <div class="glass corner" onMouseDown={(event) => event.preventDefault()}>
            {hasChat(live) && (
              <IconButton icon="chat" label="Chat" onClick={() => setPanel(panel ? undefined : 'chat')} />
            )}
            <MuteButton />
            <IconButton icon="menu" label="Menu" onClick={() => setPanel('menu')} />
          </div>
          <Chat live={live} floating open={panel === 'chat'} onDone={() => setPanel(undefined)} />
          {!source.playing && <p class="glass spectating">Spectating</p>}
          {scoresShown && !panel && (
            <div class="paper scores-overlay">
              <LiveScores of={connection} schema={module.game.schema} />
            </div>
          )}
          {panel === 'menu' && <Menu live={live} onNetwork={toggleNetwork} onClose={() => setPanel(undefined)} />}
        </>
      )}
      {!closed && networkShown && <NetworkOverlay connection={connection} />}
      {!closed && banner && (
        <p class="banner" role="status">
          {banner}
        </p>
      )}
      {closed && <Ending connection={connection} />}
    </div>
  );
}
