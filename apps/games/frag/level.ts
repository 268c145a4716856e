// Draws the level and all that happens in it.
import { Container, Sprite, Texture } from 'pixi.js';
import type { Text } from 'pixi.js';
import type { Scene, ViewContext } from 'roomkeep/client';
import type { Entity, Values } from 'roomkeep/game';
import { Particles, playerName, seatColor, Sprites } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { ITEM_COLORS, MUZZLE, paintArt } from './art.js';
import type { Art } from './art.js';
import { HEIGHT, WIDTH } from './map.js';
import type { Point } from './map.js';
import { shotOf, trace } from './rifle.js';
import type { Shot } from './rifle.js';
import { areAllies, Item, TICK_RATE } from './schema.js';
import type { Frag } from './schema.js';
import { Shadow } from './shadow.js';
import { shows } from './sight.js';

type Drawn = Scene<Frag>;
type Events = Frag['events'];

const MAX_SPLATS = 40;
const TRACER_SECONDS = 0.2;
const OVERCHARGE_COLOR = ITEM_COLORS[Item.overcharge];

export class Level {
  private readonly art: Art;
  private readonly splats: Container;
  private readonly pickups: Sprites<Sprite, Drawn>;
  private readonly fighters: Sprites<ReturnType<Level['createFighter']>, Drawn>;
  private readonly shadow = new Shadow();
  /** Shows one's own aim, which a thumb or a gamepad has no cursor for. */
  private readonly laser = new Sprite({
    texture: Texture.WHITE,
    anchor: { x: 0, y: 0.5 },
    tint: 0xff5c6c,
    alpha: 0.35,
  });
  private readonly tracers: Container;
  private readonly particles: Particles;
  private readonly newShots: Shot[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly context: ViewContext<Frag>,
  ) {
    const art = (this.art = paintArt(stage));
    const middle = { x: WIDTH / 2, y: HEIGHT / 2 };
    stage.world.addChild(new Sprite({ texture: art.floor, ...middle }));
    this.splats = stage.layer();
    this.pickups = new Sprites(stage.layer(), (pickup, scene) => new Sprite(art.items[scene.Pickup.item[pickup]]));
    stage.world.addChild(this.laser, this.shadow, new Sprite({ texture: art.walls, ...middle }));
    this.fighters = new Sprites(stage.layer(), (fighter, scene) => this.createFighter(fighter, scene));
    this.tracers = stage.layer();
    this.particles = new Particles(stage);
  }

  /** Without an eye, as for a spectator, everything shows. */
  draw(scene: Drawn, seconds: number, eye: Point | undefined): void {
    const { x, y } = scene.Position;
    const pulse = Math.sin((scene.tick / TICK_RATE) * 6);
    const place = (sprite: Container, entity: Entity) => {
      sprite.position.set(x[entity], y[entity]);
      // A little more is sent than can be seen.
      sprite.visible = !eye || shows(eye.x, eye.y, x[entity], y[entity]);
    };
    this.shadow.visible = eye !== undefined;
    if (eye) this.shadow.castFrom(eye);

    this.pickups.sync(scene, scene.query(scene.Pickup), (sprite, pickup) => {
      place(sprite, pickup);
      sprite.scale.set(scene.Pickup.ready[pickup] * (1 + pulse * 0.08));
    });
    this.laser.visible = false;
    this.fighters.sync(scene, scene.query(scene.Fighter), (sprite, fighter) => {
      place(sprite, fighter);
      sprite.visible ||= areAllies(scene, this.context.player, scene.owner(fighter));
      if (sprite.tag) sprite.tag.text = playerName(this.context, scene.owner(fighter));
      sprite.body.rotation = scene.Fighter.aim[fighter];
      sprite.aura.alpha = scene.has(fighter, scene.Overcharge) ? 0.8 + pulse * 0.2 : 0;
      if (scene.owner(fighter) === this.context.player) this.drawLaser(scene, fighter);
    });

    for (const tracer of this.tracers.children.slice()) {
      if ((tracer.alpha -= seconds / TRACER_SECONDS) <= 0) tracer.destroy();
    }
    for (const shot of this.newShots.splice(0)) this.drawShot(scene, shot);
  }

  /** It is drawn with the next scene, so that its tracer ends in whoever is then seen in its way. */
  shot(shot: Shot): void {
    this.newShots.push(shot);
  }

  hit({ x, y, victim, fatal }: Values<Events['hit']>): void {
    const color = seatColor(this.context, victim);
    this.particles.burst({ x, y, color, count: 10, speed: 5, size: 0.4, seconds: 0.4 });
    if (!fatal) return;
    this.particles.burst({ x, y, color, shape: 'spark', count: 28, speed: 11, size: 0.7, seconds: 0.6 });
    this.particles.burst({ x, y, color, shape: 'ring', size: 0.6, grow: 7, seconds: 0.45 });
    const rotation = Math.random() * 2 * Math.PI;
    this.splats.addChild(new Sprite({ texture: this.art.splat, x, y, tint: color, rotation, alpha: 0.3 }));
    if (this.splats.children.length > MAX_SPLATS) this.splats.children[0].destroy();
  }

  picked({ x, y, item }: Values<Events['picked']>): void {
    this.particles.burst({ x, y, color: ITEM_COLORS[item], shape: 'ring', size: 0.6, grow: 5 });
  }

  private drawLaser(scene: Drawn, fighter: Entity): void {
    const shot = shotOf(scene, fighter);
    this.laser.visible = true;
    this.laser.position.set(shot.x, shot.y);
    this.laser.rotation = shot.aim;
    this.laser.setSize(trace(scene, shot).distance, 0.03);
  }

  private drawShot(scene: Drawn, shot: Shot): void {
    const { distance } = trace(scene, shot);
    const along = (length: number) => ({
      x: shot.x + Math.cos(shot.aim) * length,
      y: shot.y + Math.sin(shot.aim) * length,
    });
    const start = Math.min(MUZZLE, distance);
    const color = shot.overcharged ? OVERCHARGE_COLOR : 0xffe2a0;
    const tracer = new Sprite({ texture: Texture.WHITE, ...along(start), rotation: shot.aim, tint: color });
    tracer.anchor.set(0, 0.5);
    tracer.setSize(distance - start, shot.overcharged ? 0.16 : 0.05);
    this.tracers.addChild(tracer);
    this.particles.burst({ ...along(start), color, size: 1.5, seconds: 0.1 });
    const back = { angle: shot.aim + Math.PI, spread: 2.2 };
    this.particles.burst({
      ...along(distance),
      ...back,
      color,
      shape: 'spark',
      count: 7,
      speed: 6,
      size: 0.4,
      seconds: 0.3,
    });
  }

  private createFighter(fighter: Entity, scene: Drawn): Container & { body: Sprite; aura: Sprite; tag?: Text } {
    const player = scene.owner(fighter);
    const tint = seatColor(this.context, player);
    const aura = new Sprite({ texture: this.particles.textures.glow, tint: OVERCHARGE_COLOR, width: 3, height: 3 });
    const body = new Sprite({ texture: this.art.fighter, tint });
    const root = new Container<Container>({ children: [aura, body] });
    if (player === this.context.player) return Object.assign(root, { body, aura });
    const tag = root.addChild(this.stage.label('', Math.max(0.33, 12 / this.stage.scale), tint));
    tag.y = -0.85;
    return Object.assign(root, { body, aura, tag });
  }
}
