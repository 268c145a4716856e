// What lies behind the ships: nebulae, stars at several depths, and the rim of the universe.
import { Sprite } from 'pixi.js';
import type { Stage } from 'roomkeep/view';

const STAR_COUNT = 260;
const STAR_COLORS = [0xffffff, 0xbcd4ff, 0xffe2bd];
/** Stars repeat this far apart, which is more than a screen. */
const STAR_FIELD = 1600;
const NEBULA_SIZE = 3600;
const NEBULA_HUES = [255, 215, 300, 190];
const RIM_POSTS = 240;

function drawNebulae(pen: CanvasRenderingContext2D): void {
  for (let cloud = 0; cloud < 44; cloud++) {
    const [x, y] = [0, 0].map(() => (Math.random() - 0.5) * NEBULA_SIZE * 0.8);
    const haze = pen.createRadialGradient(x, y, 0, x, y, 200 + Math.random() * 500);
    const hue = NEBULA_HUES[cloud % NEBULA_HUES.length];
    haze.addColorStop(0, `hsl(${hue} 75% 38% / 0.17)`);
    haze.addColorStop(1, `hsl(${hue} 75% 38% / 0)`);
    pen.fillStyle = haze;
    pen.fillRect(-NEBULA_SIZE / 2, -NEBULA_SIZE / 2, NEBULA_SIZE, NEBULA_SIZE);
  }
}

/** Returns what to call on each frame, once the camera has moved. */
export function createSky(stage: Stage): (rimRadius: number) => void {
  const layer = stage.layer();
  const nebulae = layer.addChild(new Sprite(stage.paint(NEBULA_SIZE, NEBULA_SIZE, drawNebulae, 0.12)));
  const dot = stage.paint(12, 12, (pen) => {
    pen.fillStyle = '#fff';
    pen.arc(0, 0, 5, 0, 2 * Math.PI);
    pen.fill();
  });
  const stars = Array.from({ length: STAR_COUNT }, (_, index) => {
    const nearness = 0.15 + 0.85 * Math.random() ** 2;
    const tint = STAR_COLORS[index % STAR_COLORS.length];
    const sprite = new Sprite({ texture: dot, tint, scale: 0.14 + nearness * 0.22, alpha: 0.3 + nearness * 0.5 });
    return { sprite: layer.addChild(sprite), nearness, x: Math.random() * STAR_FIELD, y: Math.random() * STAR_FIELD };
  });
  const posts = Array.from({ length: RIM_POSTS }, (_, index) => {
    const rotation = (index / RIM_POSTS) * 2 * Math.PI;
    return layer.addChild(new Sprite({ texture: dot, tint: 0xff5c8a, rotation, scale: { x: 0.4, y: 1.8 } }));
  });
  const wrap = (offset: number) => offset - Math.round(offset / STAR_FIELD) * STAR_FIELD;

  return (rimRadius) => {
    const { x, y } = stage.camera;
    nebulae.position.set(x * 0.7, y * 0.7);
    for (const star of stars) {
      star.sprite.position.set(x + wrap(star.x - x * star.nearness), y + wrap(star.y - y * star.nearness));
    }
    for (const post of posts)
      post.position.set(Math.cos(post.rotation) * rimRadius, Math.sin(post.rotation) * rimRadius);
  };
}
