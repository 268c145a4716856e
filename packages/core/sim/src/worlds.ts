// Assembles the objects that rules are handed as `w`.
import { bitOf, type Component, createComponents } from './components.js';
import type { AnyInit, Entities } from './entities.js';
import { type AnyCommand, type AnyServerCommand, type Inputs, NO_COMMANDS } from './inputs.js';
import { type Column, type MessageLayout, type MessageValues } from './layout.js';
import { SpatialIndex } from './near.js';
import { readOptions } from './options.js';
import type { Outputs } from './outputs.js';
import { Queries } from './queries.js';
import type { MatchRandom } from './random.js';
import { createRows, unreadable } from './rows.js';
import { combine, createReader, type Reader } from './sight.js';
import type { WorldState } from './state.js';
import type { Audience } from './types.js';

export interface AnyView extends Reader {
  commands: readonly AnyCommand[];
  serverCommands: readonly AnyServerCommand[];
  attachment: unknown;
}

export interface WorldParts {
  readonly state: WorldState;
  readonly entities: Entities;
  readonly inputs: Inputs;
  readonly outputs: Outputs;
  readonly random: MatchRandom;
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
  /** For `interest` and `chat`. */
  readonly view: object;

  private readonly views: AnyView[] = [];
  private readonly indexes: SpatialIndex[] = [];
  private attachment: unknown;
  private options: Reader['options'] = {};
  private commands: readonly AnyCommand[] = NO_COMMANDS;
  private serverCommands: readonly AnyServerCommand[] = NO_COMMANDS;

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
    this.options = Object.freeze(readOptions(this.parts.state));
    this.parts.random.reload();
    this.present(NO_COMMANDS, NO_COMMANDS);
    this.forgetPositions();
  }

  /** Shows the state's tick and these commands in every view. */
  present(commands: readonly AnyCommand[], serverCommands: readonly AnyServerCommand[]): void {
    this.commands = commands;
    this.serverCommands = serverCommands;
    for (const view of this.views) {
      view.tick = this.parts.state.totalTick;
      view.options = this.options;
      view.commands = commands;
      view.serverCommands = serverCommands;
    }
  }

  attach(attachment: unknown): void {
    this.attachment = attachment;
    for (const view of this.views) view.attachment = attachment;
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
      attachment: this.attachment,
      commands: this.commands,
      serverCommands: this.serverCommands,
      input: (player: number) => inputs.inputOf(player),
      near: (position: Component, x: number, y: number, radius: number) => index.near(position, x, y, radius),
    });
    this.views.push(view);
    this.indexes.push(index);
    return { view, index };
  }

  private createWorld(view: AnyView, predicted: boolean): AnyView {
    const { state, entities, outputs, isPrediction, spawnFailed, createSeenBy } = this.parts;
    const lensOn: LensMaker = (queries, values) => this.createLens(queries, values, predicted);
    const random = predicted ? refuseRandom : (): number => this.parts.random.next();
    const seenBy = createSeenBy?.(this.parts, view, lensOn) ?? (() => view);
    const byName = <T>(messages: readonly MessageLayout[], create: (message: MessageLayout) => T): Record<string, T> =>
      Object.fromEntries(messages.map((message) => [message.name, create(message)]));
    const world = combine(view, {
      emit: byName(
        state.layout.events,
        (message) => (data: MessageValues, audience?: Audience) => outputs.emit(message, data, audience, predicted),
      ),
      report: byName(
        state.layout.reports,
        (message) => (data: MessageValues, subject?: { about?: number }) =>
          predicted ? refuseOutput(`report.${message.name}`) : outputs.report(message, data, subject),
      ),
      kick: (player: number) => (predicted ? refuseOutput('kick') : outputs.kick(player)),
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
      seenBy(player: number): AnyView {
        if (state.layout.rewindTicks > 0 || state.edition === 1 || isPrediction) return seenBy(player);
        throw new Error('seenBy needs a history: give the schema a rewindMs, such as 250');
      },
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

function refuseOutput(name: string): never {
  throw new Error(`a predicted system called ${name}, which only the server can do: call it in another system`);
}
