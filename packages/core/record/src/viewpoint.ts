// What one player can see of a world: for a replay, and for a bot.
import { ABSENT, combine, createSight, lerpWorld, isInAudience, maySee, WorldState } from '#core/sim';
import type {
  EmittedEvent,
  Entity,
  Layout,
  MutableSight,
  Onlooker,
  OptionValues,
  Schema,
  Simulation,
  Visibility,
} from '#core/sim';

export type ReplayScene<S extends Schema> = MutableSight<S> & { key(entity: Entity): number };

const SEEN_NOW = 1;
const SEEN_BEFORE = 2;

const isPrivate = ({ visibility }: { readonly visibility: Visibility }): boolean => visibility !== 'everyone';

export class Viewpoint<S extends Schema> implements Onlooker {
  /** 0 sees everything. */
  player = 0;
  filtered = false;
  private readonly drawn: WorldState;
  private readonly scene: ReplayScene<S>;
  /** By entity: `SEEN_NOW` and `SEEN_BEFORE`. */
  private readonly seen: Uint8Array;
  /** No slot above this one has ever been in view. */
  private top = 0;
  /** Those that have a field which is not for everyone. */
  private readonly privateComponents: Layout['components'];
  private tick = -1;

  constructor(
    private readonly layout: Layout,
    options: OptionValues,
  ) {
    const drawn = (this.drawn = new WorldState(layout));
    this.seen = new Uint8Array(layout.maxEntities + 1);
    this.privateComponents = layout.components.filter(({ columns }) => columns.some(isPrivate));
    // A slot is filled at most once a tick, so the pair is never repeated.
    const key = (entity: number): number => drawn.bornTick[entity] * this.seen.length + entity;
    this.scene = combine(createSight<S>(layout, drawn, options), { key });
  }

  /** Works out what is in this player's view on the simulation's present tick. */
  look({ state, interest }: Simulation<S>, player: number): void {
    if (player === this.player && state.tick === this.tick) return;
    const { seen } = this;
    const continues = player === this.player && state.tick > this.tick;
    const mayShow = (entity: number): boolean =>
      this.layout.components.some(
        (part) => state.mask[entity] & part.bit && this.maySee(state, state.owner[entity], part),
      );
    this.filtered = interest !== undefined;
    this.player = player;
    this.tick = state.tick;
    this.top = Math.max(this.top, player === 0 ? this.layout.maxEntities : state.highWater);
    for (let entity = 1; entity <= this.top; entity++) {
      const before = continues && seen[entity] & SEEN_NOW ? SEEN_BEFORE : 0;
      const isSeen = player === 0 || state.owner[entity] === player || (!interest && mayShow(entity));
      seen[entity] = before | (isSeen ? SEEN_NOW : 0);
    }
    if (player === 0 || !interest || !state.presence[player]) return;
    try {
      interest(player, (entity) => void (mayShow(entity) && (seen[entity] |= SEEN_NOW)));
    } catch {
      // This may be how the match crashed. What it named until then can still be watched.
    }
  }

  hadInView(entity: number): boolean {
    return this.seen[entity] !== 0;
  }

  receives(event: EmittedEvent): boolean {
    return this.player === 0 ? event.to?.length !== 0 : isInAudience(this, event, this.layout);
  }

  /** `present` as it looks from here, with its moving fields `share` of the way from those of `previous`. */
  draw(previous: WorldState, present: WorldState, share: number): ReplayScene<S> {
    const { drawn } = this;
    drawn.copyFrom(present);
    if (share < 1) lerpWorld(drawn, previous, present, share);
    if (this.player !== 0) {
      for (let entity = present.highWater; entity > 0; entity--) this.conceal(entity);
      this.concealRows();
    }
    this.scene.tick = Math.max(0, present.totalTick - 1 + share);
    return this.scene;
  }

  private maySee(state: WorldState, owner: number, field: { readonly visibility: Visibility }): boolean {
    return maySee(this.player, owner, field, state.areTeammates(this.player, owner));
  }

  private conceal(entity: number): void {
    const { drawn } = this;
    if (!drawn.alive[entity]) return;
    if (!(this.seen[entity] & SEEN_NOW)) return drawn.unplace(entity);
    const owner = drawn.owner[entity];
    for (const component of this.privateComponents) {
      if (!this.maySee(drawn, owner, component)) drawn.mask[entity] &= ~component.bit;
      for (const column of component.columns)
        if (!this.maySee(drawn, owner, column)) drawn.values[column.index][entity] = 0;
    }
  }

  private concealRows(): void {
    const { drawn, layout } = this;
    layout.match.fields.forEach((field, index) => {
      if (!this.maySee(drawn, 0, field)) drawn.matchValues[index].fill(0);
    });
    layout.player.fields.forEach((field, index) => {
      if (!isPrivate(field)) return;
      for (let row = 1; row <= layout.maxPlayers; row++) {
        if (drawn.presence[row] === ABSENT || this.maySee(drawn, row, field)) continue;
        drawn.playerValues[index].fill(0, row * field.cellCount, (row + 1) * field.cellCount);
      }
    });
  }
}
