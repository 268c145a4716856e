import { RulesFault } from './errors.js';
import type { Player } from './fields.js';
import type { Frame } from './frame.js';
import { createSeenBy, recordHistory } from './rewind.js';
import { resultOf } from './rows.js';
import { loadState, saveState } from './save.js';
import { compileSchema } from './schema.js';
import { Stepper, type StepperOptions } from './stepper.js';
import type { Game, MatchResult, Schema, View } from './types.js';

export type Interest = (player: number, see: (entity: number, priority?: number) => void) => void;

/** A match as its authority runs it: it remembers its recent past, says who sees what, and can be saved. */
export class Simulation<S extends Schema = Schema> extends Stepper<S> {
  /** The game's `interest`, to be called between ticks. It throws a `RulesFault` if the rules throw. */
  readonly interest: Interest | undefined;

  constructor(
    private readonly game: Game<S>,
    { seed, options }: Pick<StepperOptions, 'seed' | 'options'>,
  ) {
    // A test may have changed a game's schema since it was defined.
    compileSchema(game.schema);
    super(game, { seed, options, createSeenBy });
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

  override step(frame: Frame): void {
    super.step(frame);
    if (this.layout.rewindTicks > 0) recordHistory(this.state);
  }

  result(): MatchResult {
    return resultOf(this.state, this.game.schema);
  }

  /** Everything that the next step depends on, the options and the random generator included. */
  save(): Uint8Array {
    return saveState(this.state);
  }

  /** Throws a `SaveError`, and changes nothing, unless the bytes are a sound save of the same layout. */
  restore(bytes: Uint8Array): void {
    this.adopt(loadState(this.layout, bytes));
  }
}
