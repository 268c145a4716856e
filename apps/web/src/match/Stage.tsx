import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { GameEvent, GameView, MountedView, Scene, ViewContext } from 'roomkeep/client';
import type { Schema } from 'roomkeep/game';
import { audioOutput } from '../shell/sound.js';

/** After the tab has been in the background, effects go on from where they were. */
const MAX_FRAME_SECONDS = 0.1;

/** What a view is shown: a live match or a replay. */
export interface ViewSource extends Omit<ViewContext<Schema>, 'container' | 'audio'> {
  /** Undefined skips the frame. */
  scene(): Scene<Schema> | undefined;
  onDrawn(listener: (...event: GameEvent<Schema>) => void): () => void;
}

/** Mounts a game's view and runs its frames. */
export function Stage({ view, source }: { view: GameView; source: ViewSource }): VNode {
  const stage = useRef<HTMLDivElement>(null);
  const [failure, setFailure] = useState<unknown>();

  useEffect(() => {
    // An element of its own, since a view that is slow to mount may overlap its successor.
    const container = stage.current!.appendChild(document.createElement('div'));
    const stopped = new AbortController();
    setFailure(undefined);
    run(view, source, container, stopped.signal)
      .catch((error: unknown) => {
        reportError(error);
        setFailure(error);
      })
      .finally(() => container.remove());
    return () => stopped.abort();
  }, [view, source]);

  return (
    <>
      <div class="stage" ref={stage} />
      {failure !== undefined && (
        <p class="banner" role="alert">
          This game could not be drawn: {failure instanceof Error ? failure.message : String(failure)}
        </p>
      )}
    </>
  );
}

async function run(view: GameView, source: ViewSource, container: HTMLElement, stopped: AbortSignal): Promise<void> {
  const { scene, onDrawn, ...context } = source;
  const mounted: MountedView<Schema> = await view({ ...context, container, audio: audioOutput() });
  const stopEvents = onDrawn((...event) => mounted.event?.(...event));
  try {
    await eachFrame(stopped, (elapsedSeconds) => {
      mounted.poll?.();
      const world = scene();
      if (world) mounted.draw(world, elapsedSeconds);
    });
  } finally {
    stopEvents();
    mounted.destroy();
  }
}

/** Resolves when stopped, and rejects if a frame throws. */
function eachFrame(stopped: AbortSignal, draw: (elapsedSeconds: number) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let lastMs: number | undefined;
    requestAnimationFrame(function frame(nowMs) {
      if (stopped.aborted) return resolve();
      try {
        draw(Math.min((nowMs - (lastMs ?? nowMs)) / 1000, MAX_FRAME_SECONDS));
        lastMs = nowMs;
        requestAnimationFrame(frame);
      } catch (error) {
        reject(error);
      }
    });
  });
}
