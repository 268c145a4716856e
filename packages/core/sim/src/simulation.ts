import { MigrationError, RulesFault } from './errors.js';
import type { Player } from './fields.js';
import type { Frame } from './frame.js';
import type { EmittedReport } from './outputs.js';
import { createSeenBy, recordHistory } from './rewind.js';
import { resultOf, resultRowOf } from './rows.js';
import { loadState, saveState } from './save.js';
import { compileSchema } from './schema.js';
import { Stepper, type StepperOptions } from './stepper.js';
import type { Game, MatchResult, ResultRow, Schema, View } from './types.js';

export type Interest = (player: number, see: (entity: number, priority?: number) => void) => void;

/** A match as its authority runs it: it remembers its recent past, says who sees what, and can be saved. */
export class Simulation<S extends Schema = Schema> extends Stepper<S> {
  /** The game's `interest`, to be called between ticks. It throws a `RulesFault` if the rules throw. */
  readonly interest: Interest | undefined;

  constructor(
    readonly game: Game<S>,
    { seed, edition, options }: Pick<StepperOptions, 'seed' | 'edition' | 'options'>,
  ) {
    // A test may have changed a game's schema since it was defined.
    compileSchema(game.schema);
    super(game, { seed, edition, options, createSeenBy });
    const { rules } = game;
    this.interest =
      rules.interest &&
      ((player, see) => {
        try {
          rules.interest!(this.worlds.view as View<S>, player as Player, see);
        } catch (cause) {
          throw new RulesFault(this.state.tick, 'interest', cause);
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
    super.step(frame);
    if (this.layout.rewindTicks > 0) recordHistory(this.state);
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
      throw new RulesFault(this.state.tick, 'chat', cause);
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

  /** Everything that the next step depends on, the options and the random generator included. */
  save(): Uint8Array {
    return saveState(this.state);
  }

  /** Goes on from a save that rules with `schema` made. Throws a `SaveError` or a `MigrationError`, and then changes nothing. */
  restore(bytes: Uint8Array, schema?: Schema): void {
    const saved = schema ? compileSchema(schema) : this.layout;
    if (saved.stateHash !== this.layout.stateHash)
      throw new MigrationError('The checkpoint was saved by rules with another schema.');
    this.adopt(loadState(saved, bytes));
  }
}
