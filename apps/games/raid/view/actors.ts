import { Container, Sprite } from 'pixi.js';
import type { Text } from 'pixi.js';
import type { Scene, ViewContext } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { playerColor, playerName, Sprites } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { Kind, MISSILE, MONSTERS, SECOND } from '../figures.js';
import type { Raid } from '../schema.js';
import { GIFT_COLORS, paintArt } from './art.js';
import type { Art } from './art.js';
import type { Effects } from './effects.js';

type World = Scene<Raid>;
type ShipSprite = Container & Record<'hull' | 'flame' | 'shield', Sprite> & { tag: Text };
type MissileSprite = Sprite & { endX: number };
type MonsterSprite = Container & Record<'body' | 'flash' | 'beam', Sprite> & { health: number };

/** Draws every entity. */
export class Actors {
  private readonly art: Art;
  private readonly pickups: Sprites<Sprite, World>;
  private readonly monsters: Sprites<MonsterSprite, World>;
  private readonly missiles: Sprites<MissileSprite, World>;
  private readonly ships: Sprites<ShipSprite, World>;
  private readonly bullets: Sprites<Sprite, World>;

  constructor(
    private readonly context: ViewContext<Raid>,
    private readonly stage: Stage,
    layer: Container,
    private readonly effects: Effects,
  ) {
    this.art = paintArt(stage);
    const below = () => layer.addChild(new Container());
    this.pickups = new Sprites(below(), (pickup, w) => new Sprite(this.art.gifts[w.Pickup.gift[pickup]]));
    this.monsters = new Sprites(below(), (monster, w) => this.makeMonster(w, monster));
    this.missiles = new Sprites(below(), (missile, w) => this.makeMissile(w, missile));
    this.ships = new Sprites(below(), (ship, w) => this.makeShip(w, ship));
    // Above the explosions: nothing may hide what can kill.
    this.bullets = new Sprites(stage.layer(), () => new Sprite(this.art.bullet));
  }

  draw(w: World, seconds: number): void {
    const time = w.tick / SECOND;
    const place = (sprite: Container, entity: Entity) =>
      sprite.position.set(w.Position.x[entity], w.Position.y[entity]);
    this.pickups.sync(w, w.query(w.Pickup), (sprite, pickup) => {
      place(sprite, pickup);
      sprite.rotation = this.upright;
      sprite.scale.set(1 + Math.sin(time * 7) * 0.1);
      if (Math.random() > seconds * 12) return;
      const color = GIFT_COLORS[w.Pickup.gift[pickup]];
      this.effects.particles.burst({ x: sprite.x, y: sprite.y, color, size: 14, speed: 120 });
    });
    this.monsters.sync(w, w.query(w.Monster), (sprite, monster) => {
      place(sprite, monster);
      this.drawMonster(w, sprite, monster, time + w.key(monster), seconds);
    });
    this.missiles.sync(w, w.query(w.Missile), (sprite, missile) => {
      place(sprite, missile);
      sprite.alpha = Math.min(w.owner(missile) === this.context.player ? 1 : 0.6, (sprite.endX - sprite.x) / 80);
      // The server confirms a hit a round trip later, by when the missile would have flown through.
      if (!sprite.visible || !touchesMonster(w, sprite)) return;
      sprite.visible = false;
      this.effects.spark(sprite, playerColor(w.owner(missile)));
    });
    this.ships.sync(w, w.query(w.Ship), (sprite, ship) => {
      const climb = Math.max(-1, Math.min(1, (w.Position.y[ship] - sprite.y) / (300 * seconds || 1)));
      sprite.hull.rotation += (climb * 0.22 - sprite.hull.rotation) * Math.min(1, seconds * 12);
      place(sprite, ship);
      this.drawShip(w, sprite, ship, time, seconds);
    });
    this.bullets.sync(w, w.query(w.Bullet), place);
  }

  private get upright(): number {
    return this.stage.turned ? Math.PI / 2 : 0;
  }

  private light(shape: 'glow' | 'ring' | 'spark', tint: number, width: number, height = width): Sprite {
    return new Sprite({ texture: this.effects.particles.textures[shape], tint, width, height });
  }

  private makeMissile(w: World, missile: Entity): MissileSprite {
    if (w.owner(missile) === this.context.player) this.effects.play('shot', w.Position.x[missile]);
    const sprite = new Sprite({ texture: this.art.missiles[w.owner(missile)], rotation: w.Position.rotation[missile] });
    return Object.assign(sprite, { endX: w.Position.x[missile] + (MISSILE.speed * MISSILE.lifetime) / SECOND });
  }

  private makeShip(w: World, ship: Entity): ShipSprite {
    const player = w.owner(ship);
    const color = playerColor(player);
    const name = playerName(this.context, player);
    const parts = {
      flame: this.light('spark', 0xffc98a, 40, 11),
      hull: new Sprite(this.art.ships[player]),
      shield: this.light('ring', color, 70),
      tag: this.stage.label(name, 12, color),
    };
    parts.flame.x = -26;
    parts.tag.anchor.y = -1.6;
    const zIndex = player === this.context.player ? 1 : 0;
    return Object.assign(new Container({ children: Object.values(parts), zIndex }), parts);
  }

  private drawShip(w: World, sprite: ShipSprite, ship: Entity, time: number, seconds: number): void {
    const player = w.owner(ship);
    sprite.alpha = w.connected(player) ? 1 : 0.3;
    sprite.flame.width = 34 + Math.random() * 16;
    sprite.shield.visible = w.Ship.shield[ship] > 0;
    sprite.shield.alpha = 0.7 + Math.sin(time * 14) * 0.3;
    sprite.tag.rotation = this.upright;
    sprite.tag.visible = player !== this.context.player || sprite.shield.visible;
    if (Math.random() > seconds * 40) return;
    const color = w.Health.left[ship] > 1 ? playerColor(player) : 0xff4a2a;
    const trail = { color, size: 16, speed: 420, angle: Math.PI, spread: 0.2, seconds: 0.4 };
    this.effects.particles.burst({ x: sprite.x - 24, y: sprite.y, ...trail });
  }

  private makeMonster(w: World, monster: Entity): MonsterSprite {
    const kind = w.Monster.kind[monster];
    const texture = this.art.monsters[kind];
    // A mine warns of its reach, and the others of the line of their charge.
    const beam =
      kind === Kind.Mine
        ? this.light('ring', 0xff4030, 120)
        : this.light('spark', 0xff4030, 1300, kind === Kind.Queen ? 150 : 7);
    if (kind !== Kind.Mine) beam.x = 500;
    beam.visible = false;
    const parts = { beam, body: new Sprite(texture), flash: new Sprite({ texture, blendMode: 'add', alpha: 0 }) };
    return Object.assign(new Container({ children: Object.values(parts) }), parts, { health: w.Health.left[monster] });
  }

  private drawMonster(w: World, sprite: MonsterSprite, monster: Entity, time: number, seconds: number): void {
    const kind = w.Monster.kind[monster];
    const tumbles = kind === Kind.Rock || kind === Kind.Mine;
    sprite.rotation = tumbles ? time * 0.9 : w.Position.rotation[monster];
    // Small things flap fast, and large ones breathe.
    if (!tumbles)
      sprite.body.scale.y = sprite.flash.scale.y = 1 + Math.sin((time * 190) / MONSTERS[kind].radius) * 0.07;

    const warning = w.Monster.warning[monster] === 1;
    if (warning && !sprite.beam.visible) this.effects.play('warning', sprite.x);
    sprite.beam.visible = warning;
    sprite.beam.alpha = 0.4 + Math.sin(time * 18) * 0.15;

    sprite.flash.alpha = w.Health.left[monster] < sprite.health ? 1 : Math.max(0, sprite.flash.alpha - seconds * 9);
    sprite.flash.visible = sprite.flash.alpha > 0;
    sprite.health = w.Health.left[monster];
  }
}

function touchesMonster(w: World, { x, y }: Sprite): boolean {
  for (const monster of w.query(w.Monster)) {
    const reach = MONSTERS[w.Monster.kind[monster]].radius + MISSILE.radius;
    if (Math.hypot(w.Position.x[monster] - x, w.Position.y[monster] - y) < reach) return true;
  }
  return false;
}
