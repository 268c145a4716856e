import { expect, it } from 'vitest';
import { INCREMENT_INTERVAL_MS, SaveSchedule } from '#core/room';

it.each([
  { spacing: 1, workMs: 0, checkpoints: 12 },
  { spacing: 4, workMs: 0, checkpoints: 3 },
  { spacing: 1, workMs: 10, checkpoints: 24 },
  { spacing: 4, workMs: 10, checkpoints: 6 },
])('at a spacing of $spacing and $workMs ms of work, a minute has $checkpoints checkpoints', (trial) => {
  const schedule = new SaveSchedule(0, trial.spacing);
  const length = 60_000 / INCREMENT_INTERVAL_MS;
  const workMs = (trial.workMs * INCREMENT_INTERVAL_MS) / 120;
  const due = Array.from({ length }, (_, turn) => schedule.take(INCREMENT_INTERVAL_MS * turn, workMs));
  expect(due).not.toContain(undefined);
  expect(Math.abs(due.filter((what) => what === 'checkpoint').length - trial.checkpoints)).toBeLessThanOrEqual(1);
});
