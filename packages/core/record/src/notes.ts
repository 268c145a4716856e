// What a match stores for a studio's back end, beside its world. A host reads it without the game's rules.
import type { MessageValues } from '#core/sim';
import { hasShape, isCount, isObject, isText, listOf, optional } from './shapes.js';

export interface NumberedReport {
  /** From 1, in the order in which the room made them. */
  readonly number: number;
  /** The id of the run that made it. With `number`, it is never used for other content, even by a copy of the world. */
  readonly run: number;
  readonly tick: number;
  readonly name: string;
  /** A `playerRef` is a member's id. */
  readonly values: MessageValues;
  readonly identity?: string;
}

/** A checkpoint has all that is still needed, and an increment what is new since the one before. */
export interface BackEndNotes {
  readonly made: number;
  readonly delivered: number;
  readonly reports: readonly NumberedReport[];
  readonly applied: readonly (readonly [id: string, tick: number])[];
}

const isReport = hasShape<NumberedReport>({
  number: isCount,
  run: isCount,
  tick: isCount,
  name: isText,
  values: isObject,
  identity: optional(isText),
});

export const isBackEndNotes = hasShape<BackEndNotes>({
  made: isCount,
  delivered: isCount,
  reports: listOf(isReport),
  applied: listOf((pair) => Array.isArray(pair) && isText(pair[0]) && isCount(pair[1])),
});
