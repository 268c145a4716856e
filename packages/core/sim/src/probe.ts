/** Lets a checker watch a simulation from inside its ticks. */
export interface Probe {
  /** After each hook and system. `state.values` are then unrounded, and the codes are still the last tick's. */
  afterSystem?(name: string): void;
  /** A value lay outside its field's range when the tick ended. */
  clamped?(field: string, value: number): void;
  /** A spawn found the world full. */
  spawnFailed?(): void;
}
