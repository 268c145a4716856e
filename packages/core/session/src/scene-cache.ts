import { combine, createSight } from '#core/sim';
import type { MutableSight, Schema } from '#core/sim';
import type { Picture, SyncContext } from '#core/snapshot';
import type { Scene } from './types.js';

/** Wraps a picture as a `Scene`. Making one is expensive, so it is reused until the world or the options change. */
export class SceneCache<S extends Schema> {
  private scene: MutableSight<S> | undefined;
  private picture: Picture | undefined;
  private options: SyncContext['options'] | undefined;

  show(picture: Picture, { layout, options }: SyncContext): Scene<S> {
    if (!this.scene || this.picture?.state !== picture.state || this.options !== options) {
      const key = (entity: number): number => this.picture!.key(entity);
      this.scene = combine(createSight<S>(layout, picture.state, options), { key });
    }
    this.picture = picture;
    this.options = options;
    this.scene.tick = picture.tick;
    return this.scene as unknown as Scene<S>;
  }
}
