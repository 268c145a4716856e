// The sights and sounds of events.
import { Sprite } from 'pixi.js';
import type { Container, Texture } from 'pixi.js';
import type { GameEvent } from 'roomkeep/client';
import { melody, Particles, playerColor, Sound } from 'roomkeep/view';
import type { Stage, Tone } from 'roomkeep/view';
import { CATAPULT, isTroop, KINDS, KNIGHT, PIKEMAN } from '../kinds.js';
import { distance } from '../map.js';
import type { Point } from '../map.js';
import type { Siege } from '../schema.js';
import type { FigureTextures } from './field.js';
import { line } from './pen.js';

const notes = (wave: Tone['wave'], gapSeconds: number, seconds: number, ...pitches: number[]): Tone[] =>
  melody({ wave, seconds, volume: 0.12 }, gapSeconds, ...pitches);

export const SOUNDS = {
  clash: [
    { wave: 'noise', hz: 7000, seconds: 0.05, volume: 0.07 },
    { wave: 'triangle', hz: 1900, toHz: 1500, seconds: 0.1, volume: 0.04 },
  ],
  arrow: [{ wave: 'noise', hz: 4000, toHz: 900, seconds: 0.12, volume: 0.05 }],
  launch: [{ wave: 'triangle', hz: 90, toHz: 240, seconds: 0.25 }],
  thud: [{ wave: 'noise', hz: 500, toHz: 60, seconds: 0.45, volume: 0.4 }],
  collapse: [{ wave: 'noise', hz: 900, toHz: 40, seconds: 1.4, volume: 0.5 }],
  order: notes('triangle', 0.05, 0.08, 440, 587),
  refusal: notes('square', 0.08, 0.09, 165, 131),
  completed: notes('sine', 0.08, 0.25, 523, 659, 784),
  alarm: notes('square', 0.16, 0.14, 622, 466, 622),
  horn: notes('sawtooth', 0.22, 0.9, 147, 196, 294),
} satisfies Record<string, Tone[]>;

const MAX_TIMED_SPRITES = 400;
const ARROW_SECONDS = 0.28;
const FALLEN_SECONDS = 5;
const EARSHOT = 1700;

/** A sprite that is shown for a while. `pose` is given the share of that time which has gone. */
interface TimedSprite {
  readonly sprite: Sprite;
  readonly seconds: number;
  readonly pose: (share: number) => void;
  age: number;
}

export class Effects {
  private readonly particles: Particles;
  private readonly sound: Sound;
  private readonly air: Container;
  private readonly arrow: Texture;
  private readonly timed = new Set<TimedSprite>();

  constructor(
    private readonly stage: Stage,
    private readonly ground: Container,
    private readonly textures: FigureTextures,
    audio: AudioNode,
  ) {
    this.air = stage.layer();
    this.particles = new Particles(stage);
    this.sound = new Sound(audio);
    this.arrow = stage.paint(32, 6, (pen) => line(pen, '#fff3d0', 3, [-14, 0, 14, 0]));
    stage.animate((seconds) => this.age(seconds));
  }

  /** Without a place, it is heard wherever the camera is. */
  play(sound: Tone[], at?: Point): void {
    if (!at) return this.sound.play(sound);
    const { camera } = this.stage;
    const volume = 1 - distance(at, camera) / EARSHOT;
    this.sound.play(sound, { volume, pan: (at.x - camera.x) / EARSHOT, pitch: 0.85 + Math.random() * 0.3 });
  }

  /** Answers an order at once, though it takes effect a moment later. */
  acknowledge(at: Point, color: number): void {
    this.particles.burst({ ...at, color, size: 130, shape: 'ring', seconds: 0.4, grow: 0.1 });
    this.play(SOUNDS.order);
  }

  show(...[name, event]: GameEvent<Siege>): void {
    if (name === 'struck') this.strike(event.kind, event, { x: event.toX, y: event.toY });
    else if (name === 'fell') this.fall(event.kind, event.player, event);
    else if (name === 'battle') this.play(SOUNDS.horn);
    else if (name === 'landed') {
      this.particles.burst({ ...event, color: 0x9a7b48, size: 60, count: 9, speed: 260 });
      this.particles.burst({ ...event, color: 0xc9b57d, size: 30, shape: 'ring', grow: 6, seconds: 0.35 });
      this.play(SOUNDS.thud, event);
    } else {
      this.particles.burst({ ...event, color: playerColor(event.player), size: 90, shape: 'ring', grow: 3.5 });
      this.play(SOUNDS.completed, event);
    }
  }

  private strike(kind: number, from: Point, to: Point): void {
    if (kind === CATAPULT) return this.play(SOUNDS.launch, from);
    if (kind === PIKEMAN || kind === KNIGHT) {
      const { x, y } = { x: (from.x * 2 + to.x) / 3, y: (from.y * 2 + to.y) / 3 - 14 };
      this.particles.burst({ x, y, color: 0xffe9a8, size: 18, shape: 'spark', count: 2, speed: 200, seconds: 0.2 });
      return this.play(SOUNDS.clash, from);
    }
    const top = from.y - (isTroop(kind) ? 14 : 80);
    const [dx, dy] = [to.x - from.x, to.y - 14 - top];
    const sprite = new Sprite(this.arrow);
    this.addTimed(this.air, sprite, ARROW_SECONDS, (share) => {
      sprite.position.set(from.x + dx * share, top + dy * share - 120 * share * (1 - share));
      sprite.rotation = Math.atan2(dy - 120 * (1 - 2 * share), dx);
    });
    this.play(SOUNDS.arrow, from);
  }

  private fall(kind: number, player: number, { x, y }: Point): void {
    const sprite = new Sprite({ texture: this.textures.texture(kind, player), x, y, tint: 0x777777 });
    const side = Math.random() < 0.5 ? -1 : 1;
    this.addTimed(this.ground, sprite, FALLEN_SECONDS, (share) => {
      const down = Math.min(1, share * 16);
      sprite.alpha = 0.8 * (1 - share);
      if (isTroop(kind)) sprite.rotation = (side * down * Math.PI) / 2;
      else sprite.scale.y = 1 - 0.7 * down;
    });
    if (isTroop(kind)) return;
    const { radius } = KINDS[kind];
    this.particles.burst({ x, y, color: 0xff8a30, size: radius * 1.5, count: 24, speed: radius * 4, seconds: 1.2 });
    if (distance({ x, y }, this.stage.camera) < EARSHOT) this.stage.shake(radius / 10);
    this.play(SOUNDS.collapse, { x, y });
  }

  private addTimed(layer: Container, sprite: Sprite, seconds: number, pose: TimedSprite['pose']): void {
    if (this.timed.size < MAX_TIMED_SPRITES) this.timed.add({ sprite: layer.addChild(sprite), seconds, pose, age: 0 });
    else sprite.destroy();
  }

  private age(seconds: number): void {
    for (const item of this.timed) {
      item.pose(Math.min(1, item.age / item.seconds));
      item.age += seconds;
      if (item.age < item.seconds) continue;
      item.sprite.destroy();
      this.timed.delete(item);
    }
  }
}
