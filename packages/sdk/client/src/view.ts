import type { PlayerControls, GameEvent, RosterEntry, Scene } from '#core/session';
import type { Schema } from '#core/sim';

/** What the page gives a view. For a spectator and in a replay, `setInput` and `command` do nothing. */
export interface ViewContext<S extends Schema> extends PlayerControls<S> {
  /** An empty, positioned element that is the view's to fill. Its size follows the window's. */
  readonly container: HTMLElement;
  /** Connect sounds to this node, so that the page's mute applies to them. */
  readonly audio: AudioNode;
  /** False for a spectator and in a replay. */
  readonly playing: boolean;
  roster(): readonly RosterEntry[];
  /** The address of a file in the game's `assets` folder. */
  assetUrl(path: string): string;
}

export interface MountedView<S extends Schema> {
  /** Called before each frame's scene is made, so that input set here shows in that very frame. */
  poll?(): void;
  /** Called at the display's own rate. */
  draw(scene: Scene<S>, elapsedSeconds: number): void;
  /** Called just before the `draw` that shows the event's tick. */
  event?(...event: GameEvent<S>): void;
  destroy(): void;
}

/** The default export of a game's `view.ts`. It may draw with any renderer. */
export type GameView<S extends Schema = Schema> = (context: ViewContext<S>) => MountedView<S> | Promise<MountedView<S>>;
