import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Connection } from 'roomkeep/client';
import { Inspector } from '../inspector/Inspector.js';
import { count } from '../shell/format.js';
import { useAction } from '../shell/hooks.js';
import { useObserved } from '../shell/storage.js';
import { Traffic } from './Traffic.js';
import { setBots, settings } from './server.js';

interface SliderProps {
  readonly label: string;
  readonly setting: 'latencyMs' | 'lossPercent';
  readonly max: number;
  readonly step: number;
  readonly unit: string;
}

function Slider({ label, setting, max, step, unit }: SliderProps): VNode {
  const value = useObserved(settings)[setting];
  return (
    <label>
      {label}
      <input
        type="range"
        {...{ max, step, value }}
        onInput={({ currentTarget }) =>
          (settings.value = { ...settings.value, [setting]: currentTarget.valueAsNumber })
        }
        // The arrow keys go back to the game.
        onPointerUp={({ currentTarget }) => currentTarget.blur()}
      />
      <span aria-hidden>{value + unit}</span>
    </label>
  );
}

/** A click must not leave the focus on a button, or the game's Space would press it again. */
const keepFocus = (event: MouseEvent) => event.target instanceof HTMLInputElement || event.preventDefault();

export function Tools({ connection, bots }: { connection: Connection; bots: number }): VNode {
  const { open } = useObserved(settings);
  const [inspecting, setInspecting] = useState(false);
  const seating = useAction();
  const change = (by: number) => () => seating.run(() => setBots(connection, bots + by));
  return (
    <>
      {inspecting && (
        <div class="dev-inspector">
          <Inspector read={() => connection.state()} />
        </div>
      )}
      <aside class="glass dev-tools" aria-label="Dev tools" onMouseDown={keepFocus}>
        {open && (
          <>
            <Traffic key={connection.seat.room.id} connection={connection} />
            <Slider label="Latency" setting="latencyMs" max={600} step={10} unit=" ms" />
            <Slider label="Loss" setting="lossPercent" max={50} step={1} unit="%" />
            <div class="chips">
              <button disabled={seating.busy} onClick={change(1)}>
                Add a bot
              </button>
              <button disabled={seating.busy || bots === 0} onClick={change(-1)}>
                Remove one
              </button>
              <span>{count(bots, 'bot')} added here</span>
            </div>
            {seating.error instanceof Error && <p class="problem">{seating.error.message}</p>}
          </>
        )}
        <div class="chips">
          <button aria-pressed={open} onClick={() => (settings.value = { ...settings.value, open: !open })}>
            Tools
          </button>
          <button aria-pressed={inspecting} onClick={() => setInspecting(!inspecting)}>
            Inspect
          </button>
        </div>
      </aside>
    </>
  );
}
