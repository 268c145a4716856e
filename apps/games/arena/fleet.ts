// Draws the entities of a scene.
import { Container, Sprite } from 'pixi.js';
import type { Scene, ViewContext } from 'roomkeep/client';
import type { Entity } from 'roomkeep/game';
import { playerColor, playerName, Sprites } from 'roomkeep/view';
import type { Particles, Stage } from 'roomkeep/view';
import { paintArt, WEAPON_COLORS } from './art.js';
import { MINE, SHIPS, TORPEDO } from './catalogue.js';
import { TICK_RATE, VIEW_RANGE } from './schema.js';
import type { Arena } from './schema.js';

const POINTER_INSET_PIXELS = 18;
const PUFFS_PER_SECOND = 40;

type Drawn = Scene<Arena>;

/** Returns what to call on each frame, once the camera has moved. */
export function createFleet(
  stage: Stage,
  particles: Particles,
  context: ViewContext<Arena>,
): (scene: Drawn, seconds: number, thrusting: boolean) => void {
  const art = paintArt(stage);
  const salvage = new Sprites(stage.layer(), () => new Sprite(art.salvage));
  const shots = new Sprites(stage.layer(), (shot, scene: Drawn) => new Sprite(art.shots[scene.Shot.weapon[shot]]));
  const pointers = new Sprites(stage.overlay, (ship, scene: Drawn) => {
    return new Sprite({ texture: art.pointer, tint: playerColor(scene.owner(ship)), scale: 0.8 });
  });
  const ships = new Sprites(stage.layer(), (ship, scene: Drawn) => {
    const pilot = scene.owner(ship);
    const tint = playerColor(pilot);
    const { radius } = SHIPS[scene.Ship.model[ship]];
    const halo = new Sprite({
      texture: particles.textures.glow,
      tint,
      alpha: 0.3,
      width: radius * 5,
      height: radius * 5,
    });
    const hull = new Container({ children: [new Sprite({ texture: art.ships[scene.Ship.model[ship]], tint })] });
    const root = new Container<Container>({
      children: [halo, hull],
      x: scene.Position.x[ship],
      y: scene.Position.y[ship],
    });
    const tag = root.addChild(stage.label('', Math.max(15, 11 / stage.scale), tint));
    tag.y = radius + 22;
    if (pilot === context.player) hull.addChild(new Sprite(art.sights));
    return Object.assign(root, { hull, tag, radius });
  });

  /** Marks, at the edge of the screen, a ship that is in range but beyond that edge. */
  function point(pointer: Sprite, x: number, y: number): void {
    const { width, height } = stage.screen;
    const dx = (x - stage.camera.x) * stage.scale;
    const dy = (y - stage.camera.y) * stage.scale;
    const share = Math.min(
      (width / 2 - POINTER_INSET_PIXELS) / Math.abs(dx),
      (height / 2 - POINTER_INSET_PIXELS) / Math.abs(dy),
    );
    pointer.position.set(width / 2 + dx * share, height / 2 + dy * share);
    pointer.rotation = Math.atan2(dy, dx);
    pointer.alpha = 1.25 - Math.hypot(dx, dy) / stage.scale / VIEW_RANGE;
    pointer.visible = share < 0.95 && pointer.alpha > 0;
  }

  return (scene, seconds, thrusting) => {
    const { x, y, heading } = scene.Position;
    const time = scene.tick / TICK_RATE;
    const puff = (entity: Entity, behind: number, color: number) => {
      if (Math.random() > seconds * PUFFS_PER_SECOND) return;
      const angle = heading[entity] + Math.PI;
      const from = { x: x[entity] + Math.cos(angle) * behind, y: y[entity] + Math.sin(angle) * behind };
      particles.burst({ ...from, color, angle, spread: 0.4, speed: 160, size: 16 + behind * 0.7, seconds: 0.4 });
    };

    salvage.sync(scene, scene.query(scene.Salvage), (sprite, crate) => {
      sprite.position.set(x[crate], y[crate]);
      sprite.scale.set(1 + Math.sin(time * 5) * 0.08);
    });
    shots.sync(scene, scene.query(scene.Shot), (sprite, shot) => {
      const weapon = scene.Shot.weapon[shot];
      sprite.position.set(x[shot], y[shot]);
      sprite.rotation = weapon === MINE ? time * 2 : heading[shot];
      sprite.alpha = weapon === MINE && scene.owner(shot) === context.player ? 0.4 : 1;
      if (weapon === TORPEDO) puff(shot, 10, WEAPON_COLORS[TORPEDO]);
    });
    ships.sync(scene, scene.query(scene.Ship), (sprite, ship) => {
      // Others' controls are not sent, so their engines burn when they move briskly the way that they point.
      const forward = (x[ship] - sprite.x) * Math.cos(heading[ship]) + (y[ship] - sprite.y) * Math.sin(heading[ship]);
      const own = context.playing && scene.owner(ship) === context.player;
      if (own ? thrusting : forward > 120 * seconds) puff(ship, sprite.radius, playerColor(scene.owner(ship)));
      sprite.position.set(x[ship], y[ship]);
      sprite.tag.text = own ? '' : playerName(context, scene.owner(ship));
      sprite.hull.rotation = heading[ship];
    });
    pointers.sync(scene, scene.query(scene.Ship), (pointer, ship) => point(pointer, x[ship], y[ship]));
  };
}
