import type { ComponentChildren, VNode } from 'preact';
import { useMemo, useReducer, useState } from 'preact/hooks';
import type { Player } from 'roomkeep/game';
import type { ReplayPlayer } from '#core/record';
import { Inspector } from '../inspector/Inspector.js';
import { MuteButton } from '../match/MuteButton.js';
import { LiveScores } from '../match/Scores.js';
import { Stage, type ViewSource } from '../match/Stage.js';
import { formatClock } from '../shell/format.js';
import { useDocumentEvent, useSampled } from '../shell/hooks.js';
import { explain } from '../shell/refusals.js';
import { Link, useTitle } from '../shell/router.js';
import { lobby, type GameModule } from '../shell/server.js';
import { toggleMute } from '../shell/sound.js';
import { Icon, IconButton } from '../ui/Icon.js';
import { ReplayClock } from './clock.js';

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_SECONDS = 5;
const REFRESH_MS = 100;

interface Props {
  replay: ReplayPlayer;
  /** By build. */
  modules: ReadonlyMap<string, GameModule | undefined>;
}

export function ReplayViewer({ replay, modules }: Props): VNode {
  const [scoresShown, showScores] = useState(false);
  const [inspecting, setInspecting] = useState(false);
  const clock = useMemo(() => new ReplayClock(replay), [replay]);
  const { player } = clock;
  const { build } = replay;
  const { game, view } = modules.get(build)!;
  const [, redraw] = useReducer<number, void>((changes) => changes + 1, 0);
  const source = useMemo(
    (): ViewSource => ({
      player: player as Player,
      playing: false,
      setInput() {},
      command() {},
      roster: () => clock.roster(),
      assetUrl: (path) => lobby.assetUrl(replay.info.game, path),
      scene() {
        const scene = clock.scene(performance.now());
        if (replay.build === build) return scene;
        // This view may not fit the new build's schema, so it draws nothing more.
        redraw();
        return undefined;
      },
      onDrawn: (listener) => clock.onDrawn(listener),
    }),
    [clock, player, build],
  );
  useTitle(`Replay of ${replay.info.roomName}`);
  return (
    <div class="replay-viewer">
      <div class="screen">
        {view && !inspecting ? <Stage view={view} source={source} /> : <Inspector read={() => clock.state()} />}
        {scoresShown && (
          <div class="paper scores-overlay">
            <LiveScores of={clock} schema={game.schema} />
          </div>
        )}
      </div>
      <PlaybackControls clock={clock} onChange={redraw}>
        <IconButton icon="scores" label="Scores" onClick={() => showScores(!scoresShown)} />
        {view && <IconButton icon="search" label="Inspect" onClick={() => setInspecting(!inspecting)} />}
      </PlaybackControls>
    </div>
  );
}

function noteOn({ replay, error, ended, seeking, position }: ReplayClock): string | undefined {
  if (error) return explain(error);
  if (seeking)
    return `Seeking to ${formatClock(position / replay.info.tickRate)}… ${Math.min(99, Math.floor((100 * (replay.tick - replay.info.startTick)) / (position - replay.info.startTick)))}%`;
  if (!ended) return undefined;
  if (replay.fault) return `The game crashed here. ${replay.fault.message}`;
  return replay.info.gap || !replay.info.end ? 'The recording stops here, before the end of the match.' : undefined;
}

function PlaybackControls({
  clock,
  onChange,
  children,
}: {
  clock: ReplayClock;
  onChange(): void;
  children: ComponentChildren;
}): VNode {
  useSampled(() => [clock.position, noteOn(clock)].join(), REFRESH_MS);
  const { replay, position, paused, ended, speed, player } = clock;
  const { tickRate, names, roomName } = replay.info;
  const note = noteOn(clock);
  const seats = [...new Set(names.map((name) => name.player))].sort((a, b) => a - b);
  const occupantsOf = (seat: number) => new Set(names.filter((name) => name.player === seat).map(({ name }) => name));

  function change(act: () => unknown) {
    act();
    onChange();
  }
  const skip = (seconds: number) => () => clock.seek(clock.position + seconds * tickRate);
  const keys: Record<string, (() => void) | undefined> = {
    ' ': () => clock.togglePause(),
    ArrowLeft: skip(-SKIP_SECONDS),
    ArrowRight: skip(SKIP_SECONDS),
    m: toggleMute,
  };
  useDocumentEvent('keydown', (event) => {
    const act = keys[event.key];
    // The view must not get keys that work the controls, or it may cancel them.
    if (act || event.target !== document.body) event.stopPropagation();
    // Up and down still work a menu of choices.
    const taken = event.key === ' ' && (event.target as Element).matches('select, button');
    if (!act || taken || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    change(act);
  });

  return (
    <section class="playback" aria-label="Replay controls">
      {note && (
        <p class="banner" role="status">
          {note}
        </p>
      )}
      <Link href="/replays" class="button icon-button" aria-label="All results">
        <Icon name="left" />
      </Link>
      <bdi>{roomName}</bdi>
      <div class="timeline">
        <IconButton
          icon={paused || ended ? 'play' : 'pause'}
          label={paused || ended ? 'Play' : 'Pause'}
          onClick={() => change(() => clock.togglePause())}
        />
        <input
          type="range"
          aria-label="Position"
          aria-valuetext={formatClock(position / tickRate)}
          min={clock.firstTick}
          max={replay.lastTick}
          value={Math.ceil(position)}
          onInput={({ currentTarget }) => change(() => clock.seek(currentTarget.valueAsNumber))}
        />
        <time>
          {formatClock(position / tickRate)} / {formatClock(replay.lastTick / tickRate)}
        </time>
      </div>
      <select
        aria-label="Speed"
        value={speed}
        onInput={({ currentTarget }) => change(() => (clock.speed = Number(currentTarget.value)))}
      >
        {SPEEDS.map((choice) => (
          <option key={choice} value={choice}>
            {choice}×
          </option>
        ))}
      </select>
      <select
        aria-label="View"
        value={player}
        onInput={({ currentTarget }) => change(() => (clock.player = Number(currentTarget.value)))}
      >
        <option value={0}>Everything</option>
        {seats.map((seat) => (
          <option key={seat} value={seat}>
            {[...occupantsOf(seat)].join(', ')}
          </option>
        ))}
      </select>
      {children}
      <MuteButton />
    </section>
  );
}
