export type RecordProblem = 'damaged' | 'newer-format' | 'missing-build' | 'other-schema';

/** A checkpoint or a replay that cannot be used. Its message is fit to show to a person. */
export class RecordError extends Error {
  override readonly name = 'RecordError';

  constructor(
    readonly problem: RecordProblem,
    message: string,
  ) {
    super(message);
  }
}
