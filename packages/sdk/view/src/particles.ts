import { Container, Sprite } from 'pixi.js';
import type { Texture } from 'pixi.js';
import { MAX_PARTICLES } from './limits.js';
import type { Stage } from './stage.js';

/** Distances are in the game's units. Each particle gets a random share of `speed` and `seconds`. */
export interface Burst {
  x: number;
  y: number;
  color: number;
  /** Across. */
  size: number;
  /** A `spark` is a streak along its way. Default: `glow`. */
  shape?: 'glow' | 'spark' | 'ring';
  count?: number;
  speed?: number;
  seconds?: number;
  /** The direction, and the whole width of the fan around it. Default: all round. */
  angle?: number;
  spread?: number;
  /** The size at the end, as a multiple of `size`. */
  grow?: number;
}

class Particle extends Sprite {
  vx = 0;
  vy = 0;
  age = 0;
  seconds = 0;
  startScale = 0;
  endScale = 0;
}

const SPEED_HALF_LIFE_SECONDS = 0.25;
const TEXTURE_PIXELS = 96;

/** Sparks, flashes and shock waves, drawn above the layers made so far. The stage moves them. */
export class Particles {
  /** White shapes, for a view's own glowing sprites too: set their `width`, `height` and `tint`. */
  readonly textures: Record<NonNullable<Burst['shape']>, Texture>;
  private readonly pool = new Container<Particle>({ blendMode: 'add' });
  private alive = 0;

  constructor(stage: Stage) {
    const radius = TEXTURE_PIXELS / 2 / stage.paintResolution;
    const disc = (flatten: number, alphas: Record<number, number>) =>
      stage.paint(radius * 2, radius * 2 * flatten, (pen) => {
        const fade = pen.createRadialGradient(0, 0, 0, 0, 0, radius);
        for (const [at, alpha] of Object.entries(alphas)) fade.addColorStop(Number(at), `rgb(255 255 255 / ${alpha})`);
        pen.scale(1, flatten);
        pen.fillStyle = fade;
        pen.fillRect(-radius, -radius, radius * 2, radius * 2);
      });
    this.textures = {
      glow: disc(1, { 0: 1, 0.25: 0.7, 0.6: 0.16, 1: 0 }),
      spark: disc(0.2, { 0: 1, 0.5: 0.8, 1: 0 }),
      ring: disc(1, { 0.6: 0, 0.85: 0.25, 0.94: 1, 1: 0 }),
    };
    stage.world.addChild(this.pool);
    stage.animate((seconds) => this.step(seconds));
  }

  burst(burst: Burst): void {
    const { shape = 'glow', count = 1, speed = 0, seconds = 0.5, angle = 0, spread = 2 * Math.PI, grow = 0.3 } = burst;
    for (let i = 0; i < count && this.alive < MAX_PARTICLES; i++) {
      const particle = this.pool.children[this.alive++] ?? this.pool.addChild(new Particle({ anchor: 0.5 }));
      const pace = speed * (0.25 + 0.75 * Math.random());
      particle.texture = this.textures[shape];
      particle.tint = burst.color;
      particle.position.set(burst.x, burst.y);
      particle.rotation = angle + (Math.random() - 0.5) * spread;
      particle.vx = Math.cos(particle.rotation) * pace;
      particle.vy = Math.sin(particle.rotation) * pace;
      particle.age = 0;
      particle.seconds = seconds * (0.7 + 0.3 * Math.random());
      particle.startScale = burst.size / particle.texture.width;
      particle.endScale = particle.startScale * grow;
      particle.visible = true;
    }
  }

  private step(seconds: number): void {
    const drag = 0.5 ** (seconds / SPEED_HALF_LIFE_SECONDS);
    const particles = this.pool.children;
    for (let i = this.alive - 1; i >= 0; i--) {
      const particle = particles[i];
      const left = 1 - particle.age / particle.seconds;
      if (left <= 0) {
        particle.visible = false;
        // Additive blending gives the same picture in any order, so live particles are kept at the front.
        this.pool.swapChildren(particle, particles[--this.alive]);
        continue;
      }
      particle.age += seconds;
      particle.x += (particle.vx *= drag) * seconds;
      particle.y += (particle.vy *= drag) * seconds;
      particle.alpha = left;
      particle.scale.set(particle.endScale + (particle.startScale - particle.endScale) * left * left);
    }
  }
}
