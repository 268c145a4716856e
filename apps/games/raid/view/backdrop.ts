import { Sprite, Texture } from 'pixi.js';
import { cssColor } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { HEIGHT, WIDTH } from '../figures.js';

/** The colour of the sky before the first sector, and in each. */
const SKIES = [0x3f6fe0, 0x3f6fe0, 0x2fa8a0, 0x6f9a48, 0xb8863a, 0x7a4fe0];
const STARS = 90;
const RIDGE_HEIGHT = 70;
const PLANET_RADIUS = 120;

/** Sky, stars, a planet and ridges, which slide by at different speeds. */
export class Backdrop {
  private readonly sky: Sprite;
  private readonly tinted: Sprite[];
  /** Each moves left, and comes back on the right after `loop` units. */
  private readonly drifting: { sprite: Sprite; speed: number; loop: number }[] = [];
  private readonly color = channels(SKIES[0]);

  constructor(private readonly stage: Stage) {
    const layer = stage.layer();
    const drift = (sprite: Sprite, speed: number, loop: number) => {
      this.drifting.push({ sprite, speed, loop });
      return layer.addChild(sprite);
    };
    this.sky = layer.addChild(new Sprite(stage.paint(WIDTH + 40, HEIGHT + 40, paintSky, 0.25)));
    this.sky.position.set(WIDTH / 2, HEIGHT / 2);
    for (let i = 0; i < STARS; i++) {
      const depth = Math.random() ** 3;
      const star = new Sprite({ texture: Texture.WHITE, x: Math.random() * WIDTH, y: Math.random() * HEIGHT });
      star.setSize(1.4 + depth * 9, 1.4);
      star.alpha = 0.25 + Math.random() * 0.45;
      drift(star, 8 + depth * 260, WIDTH + 20);
    }
    const planet = new Sprite({ texture: stage.paint(460, 300, paintPlanet, 0.75), x: 720, y: 170 });
    this.tinted = [this.sky, drift(planet, 5, WIDTH + 480)];
    for (const near of [false, true]) {
      const texture = stage.paint(WIDTH, RIDGE_HEIGHT, (pen) => paintRidge(pen, near), 0.75);
      for (const x of [0.5, 1.5, 2.5]) {
        const ridge = new Sprite({ texture, x: x * WIDTH, y: HEIGHT - RIDGE_HEIGHT / 2 + (near ? 24 : 4) });
        this.tinted.push(drift(ridge, near ? 110 : 45, 3 * WIDTH));
      }
    }
  }

  draw(sector: number, seconds: number): void {
    for (const { sprite, speed, loop } of this.drifting) {
      sprite.x -= speed * seconds;
      if (sprite.x < -sprite.width / 2 - 10) sprite.x += loop;
    }
    // A 2D canvas would keep a copy of each picture for every shade on the way.
    const share = this.stage.webgl ? seconds : 1;
    channels(SKIES[sector]).forEach((goal, i) => (this.color[i] += (goal - this.color[i]) * share));
    const [red, green, blue] = this.color;
    for (const sprite of this.tinted) sprite.tint = (red << 16) | (green << 8) | blue;
  }
}

function channels(color: number): number[] {
  return [color >> 16, (color >> 8) & 255, color & 255];
}

// These are painted in greys, and take their colour from the sector.

function paintSky(pen: CanvasRenderingContext2D): void {
  const dusk = pen.createLinearGradient(0, -HEIGHT / 2, 0, HEIGHT / 2);
  dusk.addColorStop(0, '#08080e');
  dusk.addColorStop(0.65, '#1c1c26');
  dusk.addColorStop(1, '#5c5c66');
  pen.fillStyle = dusk;
  pen.fillRect(-WIDTH, -HEIGHT, WIDTH * 2, HEIGHT * 2);
  for (let i = 0; i < 70; i++) {
    const x = (Math.random() - 0.5) * WIDTH;
    const y = -x * 0.3 + (Math.random() - Math.random()) * 150;
    const radius = 30 + Math.random() * 120;
    const cloud = pen.createRadialGradient(x, y, 0, x, y, radius);
    const color = [0xffffff, 0xff9090, 0x000000][i % 3];
    cloud.addColorStop(0, cssColor(color, 0.11));
    cloud.addColorStop(1, cssColor(color, 0));
    pen.fillStyle = cloud;
    pen.fillRect(x - radius, y - radius, radius * 2, radius * 2);
  }
}

function paintPlanet(pen: CanvasRenderingContext2D): void {
  const rings = (from: number) => {
    for (const [radius, width] of [
      [165, 3],
      [184, 8],
      [208, 4],
    ]) {
      pen.beginPath();
      pen.ellipse(0, 0, radius, radius * 0.2, 0, from, from + Math.PI);
      pen.lineWidth = width;
      pen.strokeStyle = '#ffffff38';
      pen.stroke();
    }
  };
  pen.rotate(-0.3);
  rings(Math.PI);
  pen.save();
  const globe = new Path2D();
  globe.arc(0, 0, PLANET_RADIUS, 0, 2 * Math.PI);
  const light = pen.createRadialGradient(-70, -70, 0, -40, -40, PLANET_RADIUS * 1.5);
  light.addColorStop(0, '#a8a8a8');
  light.addColorStop(1, '#0c0c10');
  pen.fillStyle = light;
  pen.shadowColor = '#fff6';
  pen.shadowBlur = 30;
  pen.fill(globe);
  pen.shadowBlur = 0;
  pen.clip(globe);
  pen.fillStyle = '#00000022';
  for (let y = -PLANET_RADIUS; y < PLANET_RADIUS; y += 8 + Math.random() * 20) {
    pen.fillRect(-PLANET_RADIUS, y, PLANET_RADIUS * 2, 3 + Math.random() * 14);
  }
  pen.restore();
  rings(0);
}

function paintRidge(pen: CanvasRenderingContext2D, near: boolean): void {
  const peaks = near ? 24 : 40;
  pen.moveTo(-WIDTH / 2, RIDGE_HEIGHT);
  // Both ends are at the same height, so that one copy meets the next.
  for (let i = 0; i <= peaks; i++) {
    const height = i % peaks === 0 ? 0 : Math.sin((i / peaks) * 6 * Math.PI) * 14 + (Math.random() - 0.5) * 32;
    pen.lineTo((i / peaks - 0.5) * WIDTH, height);
  }
  pen.lineTo(WIDTH / 2, RIDGE_HEIGHT);
  pen.fillStyle = near ? '#101016' : '#34343e';
  pen.fill();
}
