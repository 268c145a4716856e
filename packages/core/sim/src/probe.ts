/** Lets a checker or a room watch a simulation from inside its ticks. */
export interface Probe {
  /** After each hook and system. `state.values` are then unrounded, and the codes are still the last tick's. */
  afterSystem?(name: string): void;
  /** A value lay outside its field's range when the tick ended. */
  clamped?(field: string, value: number): void;
  /** A spawn found the world full. */
  spawnFailed?(): void;
}

export interface OverflowCounters {
  clampedValues: number;
  failedSpawns: number;
}

/** For a live match: counts what did not fit, and calls `warn` once for each field and once for a full world. */
export function overflowProbe(counters: OverflowCounters, warn: (message: string) => void): Probe {
  const clampedFields = new Set<string>();
  let wasFull = false;
  return {
    clamped(field, value) {
      counters.clampedValues++;
      if (clampedFields.has(field)) return;
      clampedFields.add(field);
      warn(`${field} was clamped: ${value} is outside its range`);
    },
    spawnFailed() {
      counters.failedSpawns++;
      if (!wasFull) warn('A spawn failed: the world has reached maxEntities');
      wasFull = true;
    },
  };
}
