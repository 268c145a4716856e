// Despite its name, this makes pixi.js work without eval, which the page's content security policy forbids.
import 'pixi.js/unsafe-eval';
import { autoDetectRenderer, CanvasRenderer, Container, ImageSource, Text, Texture } from 'pixi.js';
import type { PointData, Renderer } from 'pixi.js';
import { addElement, FONT } from './dom.js';
import { MAX_FRAME_SECONDS, MAX_PIXEL_RATIO, PAINT_HEIGHT_PIXELS } from './limits.js';

export interface StageOptions {
  /** The size of what the camera shows, in the game's own units. */
  width: number;
  height: number;
  /**
   * `contain` (the default) shows exactly that, with bars beside it. The other two fill the container:
   * `expand` shows at least that much, and `cover` at most.
   */
  fit?: 'contain' | 'expand' | 'cover';
  /** In an upright container, turn the world so that its right is up. */
  turn?: boolean;
  background?: number;
  /** Smooths the edges of `Graphics`, at a high price without a GPU. Painted textures are smooth anyway. */
  antialias?: boolean;
}

/** The part of a view's context that a stage needs. */
interface StageContext {
  readonly container: HTMLElement;
  readonly playing: boolean;
}

const SHAKE_HALF_LIFE_SECONDS = 0.07;
const LABEL_PIXELS = 32;

/** A canvas with a camera. It draws only when told to, and whatever else is made from it ends with it. */
export class Stage {
  /** Drawn through the camera, in the game's units. */
  readonly world = new Container();
  /** Drawn over the world, in CSS pixels from the canvas's top left corner. */
  readonly overlay = new Container();
  /** The point of the world at the centre of the canvas. */
  readonly camera: { x: number; y: number; zoom: number };
  /** The canvas's size in CSS pixels. */
  readonly screen = { width: 1, height: 1 };
  readonly container: HTMLElement;
  readonly playing: boolean;
  /** Holds the canvas, and is exactly as large. */
  readonly frame: HTMLElement;
  /** Whether the world is turned; see `StageOptions.turn`. */
  turned = false;

  private readonly root = new Container({ children: [this.world, this.overlay] });
  private readonly ending = new AbortController();
  private readonly resizing = new ResizeObserver(() => (this.resized = true));
  private readonly animations: ((seconds: number) => void)[] = [];
  private readonly textures: Texture[] = [];
  private resized = false;
  private fittedScale = 1;
  private shakePixels = 0;

  constructor(
    context: StageContext,
    private readonly options: StageOptions,
    private readonly renderer: Renderer,
  ) {
    this.container = context.container;
    this.playing = context.playing;
    this.camera = { x: options.width / 2, y: options.height / 2, zoom: 1 };
    this.frame = addElement(
      this.container,
      'div',
      'position:absolute;inset:0;margin:auto;overflow:hidden;touch-action:none',
    );
    this.frame.append(renderer.canvas);
    this.resizing.observe(this.container);
    this.fit();
  }

  /** Aborted by `destroy`: pass it to `addEventListener`. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  /** Without WebGL the stage draws on a 2D canvas, which has no meshes or filters, and keeps a copy for each tint. */
  get webgl(): boolean {
    return !(this.renderer instanceof CanvasRenderer);
  }

  /** CSS pixels to one of the game's units. */
  get scale(): number {
    return this.fittedScale * this.camera.zoom;
  }

  /** Pixels of a painted texture to one of the game's units. */
  get paintResolution(): number {
    return PAINT_HEIGHT_PIXELS / this.options.height;
  }

  /** Adds a layer to the world, above those added before. */
  layer(): Container {
    return this.world.addChild(new Container());
  }

  /** Paints a texture once, with a canvas's 2D calls. Sizes are in the game's units, and (0, 0) is its centre. */
  paint(width: number, height: number, draw: (pen: CanvasRenderingContext2D) => void, sharpness = 1): Texture {
    const resolution = this.paintResolution * sharpness;
    const canvas = document.createElement('canvas');
    canvas.width = Math.ceil(width * resolution);
    canvas.height = Math.ceil(height * resolution);
    const pen = canvas.getContext('2d', { willReadFrequently: true })!;
    pen.setTransform(resolution, 0, 0, resolution, canvas.width / 2, canvas.height / 2);
    draw(pen);
    const source = new ImageSource({ resource: canvas, resolution });
    const texture = new Texture({ source, defaultAnchor: { x: 0.5, y: 0.5 } });
    this.textures.push(texture);
    return texture;
  }

  /** Centred text to put in the world, such as a name over a ship. `height` is in the game's units. */
  label(text: string, height: number, color = 0xffffff): Text {
    const stroke = { color: 0x000000, alpha: 0.6, width: LABEL_PIXELS / 6, join: 'round' } as const;
    const style = { fontFamily: FONT, fontSize: LABEL_PIXELS, fontWeight: '600', fill: color, stroke } as const;
    return new Text({ text, style, anchor: 0.5, scale: height / LABEL_PIXELS, resolution: 1 });
  }

  /** From CSS pixels on the canvas to the world, as the camera is now and ignoring shake. */
  toWorld(x: number, y: number): PointData {
    const right = (x - this.screen.width / 2) / this.scale;
    const down = (y - this.screen.height / 2) / this.scale;
    return { x: this.camera.x + (this.turned ? -down : right), y: this.camera.y + (this.turned ? right : down) };
  }

  shake(pixels: number): void {
    if (matchMedia('(prefers-reduced-motion: reduce)').matches) return;
    this.shakePixels = Math.max(this.shakePixels, pixels);
  }

  /** Calls `step` in every `render`, before drawing. */
  animate(step: (seconds: number) => void): void {
    this.animations.push(step);
  }

  /** Call it last in the view's `draw`. */
  render(elapsedSeconds: number): void {
    // Resizing clears the canvas, so it waits for a frame that fills it again.
    if (this.resized) this.fit();
    const seconds = Math.min(elapsedSeconds, MAX_FRAME_SECONDS);
    for (const step of this.animations) step(seconds);

    this.shakePixels *= 0.5 ** (seconds / SHAKE_HALF_LIFE_SECONDS);
    const jolt = () => (Math.random() * 2 - 1) * this.shakePixels;
    this.world.position.set(this.screen.width / 2 + jolt(), this.screen.height / 2 + jolt());
    this.world.pivot.set(this.camera.x, this.camera.y);
    this.world.scale.set(this.scale);
    this.world.rotation = this.turned ? -Math.PI / 2 : 0;
    this.renderer.render(this.root);
  }

  destroy(): void {
    this.ending.abort();
    this.resizing.disconnect();
    this.root.destroy({ children: true });
    for (const texture of this.textures) texture.destroy(true);
    this.renderer.destroy({ releaseGlobalResources: true });
    this.frame.remove();
  }

  private fit(): void {
    const { fit = 'contain', turn = false } = this.options;
    const roomWidth = Math.max(1, this.container.clientWidth);
    const roomHeight = Math.max(1, this.container.clientHeight);
    this.resized = false;
    this.turned = turn && roomHeight > roomWidth;
    const width = this.turned ? this.options.height : this.options.width;
    const height = this.turned ? this.options.width : this.options.height;
    this.fittedScale = (fit === 'cover' ? Math.max : Math.min)(roomWidth / width, roomHeight / height);
    this.screen.width = fit === 'contain' ? Math.ceil(width * this.fittedScale) : roomWidth;
    this.screen.height = fit === 'contain' ? Math.ceil(height * this.fittedScale) : roomHeight;
    this.frame.style.width = `${this.screen.width}px`;
    this.frame.style.height = `${this.screen.height}px`;
    this.renderer.resize(this.screen.width, this.screen.height, Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
  }
}

export async function createStage(context: StageContext, options: StageOptions): Promise<Stage> {
  const renderer = await autoDetectRenderer({
    preference: ['webgl', 'canvas'],
    background: options.background ?? 0x05060f,
    antialias: options.antialias ?? false,
    autoDensity: true,
    // Leaves out pixi's own pointer events and accessibility layer: `Controls` and `Hud` do those jobs.
    skipExtensionImports: true,
  });
  if (renderer instanceof CanvasRenderer) setEveryBlendMode(renderer);
  return new Stage(context, options, renderer);
}

/**
 * pixi.js 8 skips a blend mode that it believes to be set, but drawing a `Graphics` restores the one before. After
 * additive particles, every later frame would be added too, and turn white.
 */
function setEveryBlendMode({ canvasContext }: CanvasRenderer): void {
  canvasContext.setBlendMode = (mode) => {
    canvasContext.activeContext.globalCompositeOperation = canvasContext.blendModes[mode] ?? 'source-over';
  };
}
