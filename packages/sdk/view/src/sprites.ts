import type { Container } from 'pixi.js';
import type { Entity } from '#core/sim';

/** One display object for each entity of some kind: made when it appears, destroyed when it goes. */
export class Sprites<T extends Container, S extends { key(entity: Entity): number }> {
  private readonly shown = new Map<number, { sprite: T; frame: number }>();
  private frame = 0;

  constructor(
    private readonly parent: Container,
    private readonly create: (entity: Entity, scene: S) => T,
  ) {}

  /** Call it once a frame, with all the entities that this set shows. */
  sync(scene: S, entities: Iterable<Entity>, update: (sprite: T, entity: Entity) => void): void {
    this.frame++;
    for (const entity of entities) {
      const key = scene.key(entity);
      let entry = this.shown.get(key);
      if (!entry) {
        entry = { sprite: this.parent.addChild(this.create(entity, scene)), frame: 0 };
        this.shown.set(key, entry);
      }
      entry.frame = this.frame;
      update(entry.sprite, entity);
    }
    for (const [key, entry] of this.shown) {
      if (entry.frame === this.frame) continue;
      entry.sprite.destroy({ children: true });
      this.shown.delete(key);
    }
  }
}
