import { NaNError, RulesFault, SaveError } from './errors.js';
import type { Player } from './fields.js';
import type { Frame } from './frame.js';
import { History } from './history.js';
import type { Layout } from './layout.js';
import { copyByName, describeOld, migrationRefusal } from './migration.js';
import type { EmittedReport } from './outputs.js';
import { findNaN } from './quantizer.js';
import { createSeenBy } from './rewind.js';
import { resultOf, resultRowOf } from './rows.js';
import { loadWorld, saveWorld } from './save.js';
import { compileSchema } from './schema.js';
import { ERA_TICKS, type WorldState } from './state.js';
import { Stepper, type StepperOptions } from './stepper.js';
import type { Game, MatchResult, ResultRow, Schema, System, View, WorldOf } from './types.js';

export type Interest = (player: number, see: (entity: number, priority?: number) => void) => void;

/** A match as its authority runs it: it remembers its recent past, says who sees what, and can be saved. */
export class Simulation<S extends Schema = Schema> extends Stepper<S> {
  /** The game's `interest`, to be called between ticks. It throws a `RulesFault` if the rules throw. */
  readonly interest: Interest | undefined;
  /** If the last restore was of a world with another `stateHash`: its layout. */
  migratedFrom: Layout | undefined;
  /** Looks for a NaN after each system, so that its fault names the one that wrote it. That costs a pass for each. */
  tracesNaN = false;
  /** Since this system, some field has held a NaN. A later one may still overwrite it. */
  private firstNaN: { readonly system: string; readonly error: NaNError } | undefined;
  private readonly history: History;

  constructor(game: Game<S>, { seed, edition, options }: Pick<StepperOptions, 'seed' | 'edition' | 'options'>) {
    // A test may have changed a game's schema since it was defined.
    const history = new History(compileSchema(game.schema));
    super(game, { seed, edition, options, createSeenBy: (...parts) => createSeenBy(history, ...parts) });
    this.history = history;
    const { rules } = game;
    this.interest =
      rules.interest &&
      ((player, see) => {
        try {
          rules.interest!(this.worlds.view as View<S>, player as Player, see);
        } catch (cause) {
          throw new RulesFault(this.state.totalTick, 'interest', cause);
        }
      });
  }

  /** What the last step reported. The next step reuses the list, but not the reports in it. */
  get reports(): readonly EmittedReport[] {
    return this.outputs.reports;
  }

  /** The players whom the last step asked the room to remove. */
  get kicks(): readonly number[] {
    return this.outputs.kicks;
  }

  override step(frame: Frame): void {
    this.firstNaN = undefined;
    super.step(frame);
    this.history.record(this.state);
  }

  /**
   * Asks the game's `chat` rule about a line, between ticks: false to drop it, or else the only players who get it, if
   * there is such a limit. Throws a `RulesFault` if the rule throws, and the match can then go on.
   */
  chat(player: number, text: string): false | { readonly to?: readonly number[] } {
    const { rules } = this.game;
    if (!rules.chat) return {};
    try {
      const verdict = rules.chat(this.worlds.view as View<S>, player as Player, text);
      if (verdict === false) return false;
      // As for an event, a lookup that found nothing must not make a secret public.
      return verdict && verdict !== true && 'to' in verdict ? { to: [verdict.to ?? []].flat() } : {};
    } catch (cause) {
      throw new RulesFault(this.state.totalTick, 'chat', cause);
    } finally {
      // A line is in no replay, so whatever the rule wrote is undone.
      this.state.expandColumns();
      this.state.expandCells();
      this.worlds.forgetPositions();
    }
  }

  /** As the result would have it now. */
  resultRow(player: number): ResultRow {
    return resultRowOf(this.state, this.game.schema, player);
  }

  result(): MatchResult {
    return resultOf(this.state, this.game.schema);
  }

  /** Everything that the next step depends on. Throws a `RulesFault` if the attachment cannot be saved. */
  save(): Uint8Array {
    let attachment;
    try {
      attachment = this.attachment?.save();
    } catch (cause) {
      throw new RulesFault(this.state.totalTick, 'attachment.save', cause);
    }
    return saveWorld({ state: this.state, history: this.history, attachment });
  }

  /**
   * Goes on from a save that rules with `schema` made, by default these. After a `SaveError` nothing has changed. After
   * a `MigrationError` the world is of no use until it is restored again.
   */
  restore(bytes: Uint8Array, schema?: Schema): void {
    const saved = schema ? compileSchema(schema) : this.layout;
    const { state, history, attachment } = loadWorld(saved, bytes);
    try {
      if (attachment) this.attachment?.load(attachment);
      else this.attachment?.free();
    } catch (cause) {
      throw new SaveError(new RulesFault(state.totalTick, 'attachment.load', cause).message, { cause });
    }
    this.migratedFrom = saved.stateHash === this.layout.stateHash ? undefined : saved;
    if (this.migratedFrom) return this.migrate(state);
    this.adopt(state);
    this.history.fields = history.fields;
  }

  /**
   * Renumbers a world whose tick is near the end of its 31 bits, and says whether it did. `w.tick` goes on as before,
   * but whatever counts by `state.tick`, as a connection does, must start again.
   */
  startEra(): boolean {
    const { state } = this;
    if (state.tick < 2 * ERA_TICKS) return false;
    state.eras++;
    state.tick -= ERA_TICKS;
    for (const ticks of [state.bornTick, state.jumpTick, state.leftTick]) {
      ticks.forEach((tick, index) => (ticks[index] = tick && Math.max(1, tick - ERA_TICKS)));
    }
    this.history.restart(state);
    return true;
  }

  protected override run(name: string, system: System<S>, world: WorldOf<S>): void {
    super.run(name, system, world);
    if (!this.tracesNaN) return;
    const error = findNaN(this.state, this.quantizer);
    this.firstNaN = error && (this.firstNaN ?? { system: name, error });
  }

  protected override faultOf(cause: unknown): RulesFault {
    if (!(cause instanceof NaNError && this.firstNaN)) return super.faultOf(cause);
    return new RulesFault(this.state.totalTick, this.firstNaN.system, this.firstNaN.error);
  }

  private migrate(old: WorldState): void {
    const { rules } = this.game;
    const { state, losses } = copyByName(old, this.layout);
    const [loss] = losses;
    if (loss && !rules.migrate)
      throw migrationRefusal(loss[0], `${loss[1]}. Give the rules a \`migrate\` that says what becomes of it`);
    this.adopt(state);
    // Before `migrate`, which may look back, and again once it has moved things.
    this.history.restart(this.state);
    try {
      // Before the first tick there is nothing to carry over, and `start` is still to come.
      if (old.tick > 0) this.runBetweenTicks('migrate', (w) => rules.migrate?.(w, describeOld(old)));
    } catch (fault) {
      const { cause } = fault as RulesFault;
      throw Object.assign(migrationRefusal('migrate', cause instanceof Error ? cause.message : String(cause)), {
        cause,
      });
    }
    if (this.reports.length > 0) throw migrationRefusal('migrate', 'it made a report, which only a tick can');
    this.outputs.clear();
    this.history.restart(this.state);
  }

  /** Runs rules between two ticks, and rounds what they wrote. Throws a `RulesFault`. */
  private runBetweenTicks(name: string, system: System<S>): void {
    this.begin();
    try {
      this.run(name, system, this.world);
      this.end();
    } catch (cause) {
      throw this.faultOf(cause);
    }
  }
}
