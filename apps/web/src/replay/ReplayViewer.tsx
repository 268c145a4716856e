import type { VNode } from 'preact';
import { useMemo, useReducer } from 'preact/hooks';
import type { GameView } from 'roomkeep/client';
import type { Player } from 'roomkeep/game';
import type { ReplayPlayer } from '#core/record';
import { Inspector } from '../inspector/Inspector.js';
import { MuteButton } from '../match/MuteButton.js';
import { Stage, type Show } from '../match/Stage.js';
import { formatClock } from '../shell/format.js';
import { useDocumentEvent, useSampled } from '../shell/hooks.js';
import { explain } from '../shell/refusals.js';
import { Link, useTitle } from '../shell/router.js';
import { lobby } from '../shell/server.js';
import { toggleMute } from '../shell/sound.js';
import { Icon, IconButton } from '../ui/Icon.js';
import { Projector } from './projector.js';

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_SECONDS = 5;
const REFRESH_MS = 100;

export function ReplayViewer({ replay, view }: { replay: ReplayPlayer; view?: GameView }): VNode {
  const projector = useMemo(() => new Projector(replay), [replay]);
  const { player } = projector;
  const show = useMemo(
    (): Show => ({
      player: player as Player,
      playing: false,
      setInput() {},
      command() {},
      roster: () => projector.roster(),
      assetUrl: (path) => lobby.assetUrl(replay.info.game, path),
      scene: () => projector.scene(performance.now()),
      onDrawn: (listener) => projector.onDrawn(listener),
    }),
    [projector, player],
  );
  const [, redraw] = useReducer<number, void>((changes) => changes + 1, 0);
  useTitle(`Replay of ${replay.info.roomName}`);
  return (
    <div class="theatre">
      <div class="screen">
        {view ? <Stage view={view} show={show} /> : <Inspector read={() => projector.state(performance.now())} />}
      </div>
      <Transport projector={projector} onChange={redraw} />
    </div>
  );
}

function noteOn({ replay, error, ended, seeking }: Projector): string | undefined {
  if (error) return explain(error);
  if (!ended || seeking) return undefined;
  if (replay.fault) return `The game crashed here. ${replay.fault.message}`;
  return replay.info.gap || !replay.info.end ? 'The recording stops here, before the end of the match.' : undefined;
}

function Transport({ projector, onChange }: { projector: Projector; onChange(): void }): VNode {
  useSampled(() => [projector.position, noteOn(projector)].join(), REFRESH_MS);
  const { replay, position, paused, ended, speed, player } = projector;
  const { tickRate, names, roomName } = replay.info;
  const note = noteOn(projector);
  const seats = [...new Set(names.map((name) => name.player))].sort((a, b) => a - b);
  const occupantsOf = (seat: number) => new Set(names.filter((name) => name.player === seat).map(({ name }) => name));

  function change(act: () => unknown) {
    act();
    onChange();
  }
  const skip = (seconds: number) => () => projector.seek(projector.position + seconds * tickRate);
  const keys: Record<string, (() => void) | undefined> = {
    ' ': () => projector.togglePause(),
    ArrowLeft: skip(-SKIP_SECONDS),
    ArrowRight: skip(SKIP_SECONDS),
    m: toggleMute,
  };
  useDocumentEvent('keydown', (event) => {
    const act = keys[event.key];
    // The view must not hear keys that work the controls, or it may cancel them.
    if (act || event.target !== document.body) event.stopPropagation();
    const taken = (event.target as Element).matches(event.key === ' ' ? 'select, button' : 'select');
    if (!act || taken || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    change(act);
  });

  return (
    <section class="transport" aria-label="Replay controls">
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
          onClick={() => change(() => projector.togglePause())}
        />
        <input
          type="range"
          aria-label="Position"
          aria-valuetext={formatClock(position / tickRate)}
          min={1}
          max={replay.lastTick}
          value={Math.ceil(position)}
          onInput={({ currentTarget }) => change(() => projector.seek(currentTarget.valueAsNumber))}
        />
        <time>
          {formatClock(position / tickRate)} / {formatClock(replay.lastTick / tickRate)}
        </time>
      </div>
      <select
        aria-label="Speed"
        value={speed}
        onInput={({ currentTarget }) => change(() => (projector.speed = Number(currentTarget.value)))}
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
        onInput={({ currentTarget }) => change(() => (projector.player = Number(currentTarget.value)))}
      >
        <option value={0}>Everything</option>
        {seats.map((seat) => (
          <option key={seat} value={seat}>
            {[...occupantsOf(seat)].join(', ')}
          </option>
        ))}
      </select>
      <MuteButton />
    </section>
  );
}
