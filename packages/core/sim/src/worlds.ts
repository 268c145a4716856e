// Assembles the objects that rules are handed as `w`.
import { bitOf, type Component, createComponents } from './components.js';
import type { AnyInit, Entities } from './entities.js';
import { createEmitters, type EmittedEvent } from './events.js';
import { type AnyCommand, type Inputs, NO_COMMANDS } from './inputs.js';
import { type Column, fromCode } from './layout.js';
import { SpatialIndex } from './near.js';
import { Queries } from './queries.js';
import { nextRandom } from './random.js';
import { createRows, unreadable } from './rows.js';
import { combine, createReader, type Reader } from './sight.js';
import type { WorldState } from './state.js';

export interface AnyView extends Reader {
  commands: readonly AnyCommand[];
}

export interface WorldParts {
  readonly state: WorldState;
  readonly entities: Entities;
  readonly inputs: Inputs;
  readonly events: EmittedEvent[];
  /** By player, as in a frame. */
  readonly viewLag: Uint16Array;
  /** This is a client's guess at the world: it cannot end. */
  readonly isPrediction: boolean;
  /** Some system is predicted, so players draw what they own in the present. */
  readonly hasPrediction: boolean;
  readonly createSeenBy?: (parts: WorldParts, present: AnyView, lensOn: LensMaker) => (player: number) => AnyView;
  spawnFailed(): void;
}

/** A view and what lies behind it. */
export interface Lens {
  readonly view: AnyView;
  readonly index: SpatialIndex;
}

/** `values` are by column. */
export type LensMaker = (queries: Queries, values: readonly Float64Array[]) => Lens;

export class Worlds {
  /** For hooks and ordinary systems. */
  readonly full: object;
  /** For predicted systems. It refuses what a client could not do, on the server too, where its author will notice. */
  readonly predicted: object;
  /** For `interest`. */
  readonly view: object;

  private readonly views: AnyView[] = [];
  private readonly indexes: SpatialIndex[] = [];
  private options: Reader['options'] = {};
  private commands = NO_COMMANDS;

  constructor(private readonly parts: WorldParts) {
    const { state } = parts;
    const open = this.createLens(new Queries(state), state.values, false).view;
    this.view = open;
    this.full = this.createWorld(open, false);
    this.predicted = this.createWorld(this.createLens(new Queries(state), state.values, true).view, true);
    this.reload();
  }

  /** Takes the options and the tick from a state that has been replaced. */
  reload(): void {
    const { layout, optionCodes } = this.parts.state;
    const options = layout.options.map((option, index) => [option.name, fromCode(option, optionCodes[index])] as const);
    this.options = Object.freeze(Object.fromEntries(options));
    this.present(NO_COMMANDS);
    this.forgetPositions();
  }

  /** Shows the state's tick and these commands in every view. */
  present(commands: readonly AnyCommand[]): void {
    this.commands = commands;
    for (const view of this.views) {
      view.tick = this.parts.state.tick;
      view.options = this.options;
      view.commands = commands;
    }
  }

  forgetPositions(): void {
    for (const index of this.indexes) index.forget();
  }

  private createLens(queries: Queries, values: readonly Float64Array[], predicted: boolean): Lens {
    const { state, inputs } = this.parts;
    const pathOf = (column: Column): string =>
      `${state.layout.components.find(({ columns }) => columns.includes(column))?.name}.${column.name}`;
    const components = createComponents(state.layout, (column) =>
      predicted && column.visibility === 'server'
        ? unreadable(pathOf(column), values[column.index])
        : values[column.index],
    );
    const index = new SpatialIndex(queries, components);
    const view = combine(createReader(queries, createRows(state, predicted), this.options), {
      ...components,
      commands: this.commands,
      input: (player: number) => inputs.inputOf(player),
      near: (position: Component, x: number, y: number, radius: number) => index.near(position, x, y, radius),
    });
    this.views.push(view);
    this.indexes.push(index);
    return { view, index };
  }

  private createWorld(view: AnyView, predicted: boolean): AnyView {
    const { state, entities, events, isPrediction, spawnFailed, createSeenBy } = this.parts;
    const lensOn: LensMaker = (queries, values) => this.createLens(queries, values, predicted);
    const random = predicted ? refuseRandom : (): number => nextRandom(state.random);
    const world = combine(view, {
      emit: createEmitters(state, entities, events, predicted),
      spawn(init: AnyInit, owner = 0): number {
        const entity = entities.spawn(init, owner, predicted);
        if (entity === 0) spawnFailed();
        return entity;
      },
      despawn: (entity: number) => entities.despawn(entity),
      add: (entity: number, init: AnyInit) => entities.add(entity, init),
      remove: (entity: number, component: Component) => entities.remove(entity, bitOf(component)),
      setOwner: (entity: number, owner: number) => entities.setOwner(entity, owner),
      teleported: (entity: number) => entities.teleported(entity),
      random,
      randomInt: (min: number, max: number) =>
        Math.ceil(min) + Math.floor(random() * (Math.floor(max) - Math.ceil(min) + 1)),
      seenBy: createSeenBy?.(this.parts, view, lensOn) ?? (() => view),
      setJoinable: (joinable: boolean) => void (state.joinable = joinable),
      finish: () => void (state.finished = !isPrediction),
    });
    this.views.push(world);
    // Sealed, because a property that rules added would be state that no save holds.
    return Object.seal(world);
  }
}

function refuseRandom(): never {
  throw new Error('a predicted system drew a random number, which a client cannot foresee: draw it in another system');
}
