import type { Container, PointData, Text } from 'pixi.js';
import { Particles, playerColor, Sound } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { WIDTH } from '../figures.js';
import { SOUNDS } from './sounds.js';

const WORDS_SECONDS = 0.9;

/** Particles, sounds and floating text, which the rules know nothing of. */
export class Effects {
  readonly particles: Particles;
  readonly sound: Sound;
  private readonly words: Container;

  constructor(
    private readonly stage: Stage,
    audio: AudioNode,
  ) {
    this.particles = new Particles(stage);
    this.sound = new Sound(audio);
    this.words = stage.layer();
    stage.animate((seconds) => this.fadeWords(seconds));
  }

  play(name: keyof typeof SOUNDS, x = WIDTH / 2, pitch = 1): void {
    this.sound.play(SOUNDS[name], { pitch, pan: this.stage.turned ? 0 : (x / WIDTH - 0.5) * 1.2 });
  }

  explode({ x, y }: PointData, color: number, radius: number): void {
    const { particles } = this;
    particles.burst({ x, y, color: 0xffffff, size: radius * 5, seconds: 0.18 });
    particles.burst({ x, y, color, shape: 'ring', size: radius, grow: 6, seconds: 0.45 });
    particles.burst({ x, y, color: 0xff8a3c, size: radius * 2, count: 5, speed: radius * 5, seconds: 0.6 });
    particles.burst({
      x,
      y,
      color,
      shape: 'spark',
      size: 26,
      count: radius * 0.7,
      speed: 260 + radius * 7,
      seconds: 0.7,
    });
    this.play(radius > 30 ? 'blast' : 'pop', x, radius > 30 ? 1 : 20 / radius);
    if (radius > 20) this.stage.shake(radius / 6);
  }

  bomb({ x, y }: PointData, player: number): void {
    this.particles.burst({ x, y, color: playerColor(player), shape: 'ring', size: 60, grow: 30, seconds: 1 });
    this.particles.burst({ x, y, color: 0xffffff, size: 500, seconds: 0.35 });
    this.particles.burst({ x, y, color: 0xffffff, shape: 'spark', size: 70, count: 50, speed: 2200, seconds: 0.8 });
    this.stage.shake(14);
    this.play('blast', x, 0.8);
  }

  spark({ x, y }: PointData, color: number): void {
    this.particles.burst({ x, y, color, size: 30, seconds: 0.12 });
    this.particles.burst({
      x,
      y,
      color,
      shape: 'spark',
      size: 14,
      count: 2,
      speed: 300,
      angle: Math.PI,
      spread: 2,
      seconds: 0.25,
    });
    this.play('hit', x);
  }

  say({ x, y }: PointData, text: string, color: number): void {
    const label: Text = this.words.addChild(this.stage.label(text, 16, color));
    label.position.set(x, y);
    label.rotation = this.stage.turned ? Math.PI / 2 : 0;
  }

  private fadeWords(seconds: number): void {
    for (const label of [...this.words.children]) {
      label.pivot.y += 70 * seconds;
      label.alpha -= seconds / WORDS_SECONDS;
      if (label.alpha <= 0) label.destroy();
    }
  }
}
