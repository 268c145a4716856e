import { Container, Sprite } from 'pixi.js';
import type { Texture } from 'pixi.js';
import type { Stage } from 'roomkeep/view';
import { BALL_RADIUS, clamp } from '../field.js';
import type { Point } from '../field.js';
import { disc, drawBallShading, INK } from './art.js';

const GOLDEN = (1 + Math.sqrt(5)) / 2;
/** A football's twelve dark patches lie at the corners of an icosahedron. */
const PATCHES = [-1, 1].flatMap((a) =>
  [-GOLDEN, GOLDEN].flatMap((b) =>
    [
      [0, a, b],
      [a, b, 0],
      [b, 0, a],
    ].map((xyz) => xyz.map((n) => n / Math.hypot(1, GOLDEN))),
  ),
);
const PATCH_RADIUS = BALL_RADIUS * 0.3;
/** A ball that turned at its true rate would flicker at speed. */
const MAX_ROLL_RADIANS_A_SECOND = 16;
const TRAIL_SECONDS = 0.22;
const TRAIL_SPRITES = 22;
const TRAIL_SPEED = 12;

/** A ball that rolls, with a trail when it is fast. */
export class BallSprite extends Container {
  private readonly body = new Container();
  private readonly patches: { sprite: Sprite; at: number[] }[];
  private readonly trail: Sprite[];
  /** Where it has been, newest first. */
  private path: (Point & { age: number })[] = [];

  constructor(stage: Stage, shadow: Texture, glow: Texture) {
    super();
    const paint = (draw: (pen: CanvasRenderingContext2D) => void) => stage.paint(1.5, 1.5, draw, 2);
    const patch = paint((pen) => disc(pen, 0, 0, PATCH_RADIUS, INK));
    this.trail = Array.from({ length: TRAIL_SPRITES }, () => new Sprite(glow));
    this.patches = PATCHES.map((at) => ({ sprite: new Sprite(patch), at: [...at] }));
    this.body.addChild(
      new Sprite({ texture: shadow, x: 0.12, y: 0.2, scale: BALL_RADIUS * 1.25 }),
      new Sprite(paint((pen) => disc(pen, 0, 0, BALL_RADIUS, '#fff'))),
      ...this.patches.map(({ sprite }) => sprite),
      new Sprite(paint(drawBallShading)),
    );
    this.addChild(...this.trail, this.body);
  }

  /** Where it was last drawn. */
  get at(): Point {
    return { x: this.body.x, y: this.body.y };
  }

  draw(at: Point, velocity: Point, trailColor: number, seconds: number): void {
    const speed = Math.hypot(velocity.x, velocity.y);
    this.body.position.copyFrom(at);
    this.roll(Math.atan2(velocity.y, velocity.x), Math.min(speed / BALL_RADIUS, MAX_ROLL_RADIANS_A_SECOND) * seconds);

    for (const point of this.path) point.age += seconds;
    this.path = speed > 0 ? [{ ...at, age: 0 }, ...this.path.filter(({ age }) => age < 2 * TRAIL_SECONDS)] : [];
    const strength = clamp(speed / TRAIL_SPEED - 0.8, 0, 1);
    this.trail.forEach((sprite, index) => {
      const share = index / TRAIL_SPRITES;
      const age = share * TRAIL_SECONDS;
      const older = this.path.findIndex((point) => point.age > age);
      sprite.visible = older > 0 && strength > 0;
      if (!sprite.visible) return;
      const [a, b] = [this.path[older - 1], this.path[older]];
      const between = (age - a.age) / (b.age - a.age);
      sprite.position.set(a.x + (b.x - a.x) * between, a.y + (b.y - a.y) * between);
      sprite.setSize(BALL_RADIUS * 4.2 * (1 - share * 0.7));
      sprite.alpha = strength * (1 - share) * 0.8;
      sprite.tint = trailColor;
    });
  }

  private roll(heading: number, radians: number): void {
    const [aheadX, aheadY, cos, sin] = [Math.cos(heading), Math.sin(heading), Math.cos(radians), Math.sin(radians)];
    for (const { sprite, at } of this.patches) {
      const ahead = at[0] * aheadX + at[1] * aheadY;
      const moved = ahead * cos + at[2] * sin - ahead;
      at[2] = at[2] * cos - ahead * sin;
      at[0] += moved * aheadX;
      at[1] += moved * aheadY;
      // A patch near the rim is seen edge on.
      sprite.visible = at[2] > 0;
      sprite.position.set(at[0] * BALL_RADIUS * 0.94, at[1] * BALL_RADIUS * 0.94);
      sprite.rotation = Math.atan2(at[1], at[0]);
      sprite.scale.x = at[2];
    }
  }
}
