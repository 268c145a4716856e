// Everything that stands or flies on the land.
import { Container, Sprite, Texture } from 'pixi.js';
import type { Text } from 'pixi.js';
import type { Entity } from 'roomkeep/game';
import type { Scene, ViewContext } from 'roomkeep/client';
import { cssColor, playerColor, playerName, Sprites } from 'roomkeep/view';
import type { Stage } from 'roomkeep/view';
import { BOULDER_FLIGHT_TICKS, isTroop, KEEP, KINDS, TICK_RATE } from '../kinds.js';
import { CENTRE } from '../map.js';
import { placeOf } from '../realm.js';
import type { Siege } from '../schema.js';
import { FIGURES } from './figures.js';
import { oval } from './pen.js';

const BOULDER_ARC = 190;
const LUNGE_SECONDS = 0.18;
const BAR_HEIGHT = 6;
const NAME_PIXELS = 15;

/** Paints each kind in each player's colour when it is first needed. */
export class FigureTextures {
  private readonly painted: Texture[] = [];
  constructor(private readonly stage: Stage) {}

  texture(kind: number, player: number): Texture {
    const { size, draw } = FIGURES[kind];
    const paint = () => this.stage.paint(size, size, (pen) => draw(pen, cssColor(playerColor(player))));
    return (this.painted[player * KINDS.length + kind] ??= paint());
  }
}

class Piece extends Container {
  readonly ring: Sprite;
  readonly figure: Sprite;
  lungeSeconds = 0;
  private readonly trough: Sprite;
  private readonly bar: Sprite;

  constructor(texture: Texture, ring: Texture, radius: number) {
    super();
    const bar = { texture: Texture.WHITE, x: -radius, y: radius * 0.7 + 4, width: 2 * radius, height: BAR_HEIGHT };
    this.ring = this.addChild(new Sprite({ texture: ring, y: 6, width: radius * 2.6, height: radius * 1.6 }));
    this.figure = this.addChild(new Sprite(texture));
    this.trough = this.addChild(new Sprite({ ...bar, tint: 0x14130f }));
    this.bar = this.addChild(new Sprite(bar));
  }

  /** A full bar is hidden. */
  showBar(share: number, color: number): void {
    this.bar.visible = this.trough.visible = share < 1;
    this.bar.width = this.trough.width * share;
    this.bar.tint = color;
  }
}

export class Battlefield {
  private readonly pieces: Sprites<Piece, Scene<Siege>>;
  private readonly boulders: Sprites<Sprite, Scene<Siege>>;
  private readonly names: Sprites<Container<Text>, Scene<Siege>>;
  private readonly striking = new Set<Entity>();

  constructor(
    private readonly stage: Stage,
    textures: FigureTextures,
    context: ViewContext<Siege>,
  ) {
    const ring = stage.paint(64, 64, (pen) => {
      oval(pen, '#fff3', 0, 0, 28, 28, 0);
      pen.strokeStyle = '#fff';
      pen.lineWidth = 5;
      pen.stroke();
    });
    const rock = stage.paint(26, 26, (pen) => oval(pen, '#8b887f', 0, 0, 11));
    this.pieces = new Sprites(stage.layer(), (body, scene) => {
      const kind = scene.Body.kind[body];
      const piece = new Piece(textures.texture(kind, scene.owner(body)), ring, KINDS[kind].radius);
      piece.position = placeOf(scene, body);
      if (isTroop(kind) && piece.x > CENTRE) piece.figure.scale.x = -1;
      return piece;
    });
    this.boulders = new Sprites(stage.layer(), () => new Sprite(rock));
    this.names = new Sprites(stage.layer(), (keep, scene) => {
      const player = scene.owner(keep);
      const label = stage.label(playerName(context, player), NAME_PIXELS, playerColor(player));
      const { x, y } = placeOf(scene, keep);
      label.y = NAME_PIXELS / 2;
      return new Container({ children: [label], x, y: y + KINDS[KEEP].radius });
    });
  }

  lunge(attacker: Entity): void {
    this.striking.add(attacker);
  }

  draw(scene: Scene<Siege>, isSelected: (troop: Entity) => boolean, seconds: number): void {
    const { x, y } = scene.Position;
    this.pieces.sync(scene, scene.query(scene.Body), (piece, body) => {
      const kind = scene.Body.kind[body];
      const health = scene.Body.health[body] / KINDS[kind].health;
      const unbuilt = scene.Building.ticksToBuild[body] / (KINDS[kind].seconds * TICK_RATE);
      if (isTroop(kind)) this.animate(scene, piece, body, seconds);
      if (unbuilt > 0) piece.showBar(1 - unbuilt, 0xffffff);
      else piece.showBar(health, health > 0.5 ? 0x7be06a : health > 0.25 ? 0xf2c744 : 0xf0533f);
      piece.figure.alpha = unbuilt > 0 ? 0.8 - unbuilt / 2 : 1;
      piece.ring.visible = isSelected(body);
      piece.position.set(x[body], y[body]);
      piece.zIndex = y[body];
    });
    this.striking.clear();
    this.names.sync(scene, scene.query(scene.Realm), (name) => name.scale.set(1 / this.stage.scale));
    this.boulders.sync(scene, scene.query(scene.Boulder), (sprite, boulder) => {
      const left = scene.Boulder.ticksLeft[boulder] / BOULDER_FLIGHT_TICKS;
      sprite.position.set(x[boulder], y[boulder] - 30 * left - 4 * BOULDER_ARC * left * (1 - left));
    });
  }

  private animate(scene: Scene<Siege>, piece: Piece, troop: Entity, seconds: number): void {
    const { x, y } = scene.Position;
    const { figure } = piece;
    const target = scene.Body.target[troop];
    const walking = Math.hypot(x[troop] - piece.x, y[troop] - piece.y) > 50 * seconds;
    const heading = target ? x[target] - x[troop] : walking ? x[troop] - piece.x : 0;
    if (Math.abs(heading) > 30 * seconds) figure.scale.x = Math.sign(heading);

    piece.lungeSeconds = this.striking.has(troop) ? LUNGE_SECONDS : Math.max(0, piece.lungeSeconds - seconds);
    const lunge = (piece.lungeSeconds / LUNGE_SECONDS) * figure.scale.x;
    const stride = walking ? Math.sin(scene.tick * 0.8 + troop) : 0;
    figure.position.set(9 * lunge, -4 * Math.abs(stride));
    figure.rotation = 0.4 * lunge + 0.07 * stride;
  }
}
