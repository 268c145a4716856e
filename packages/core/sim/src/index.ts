export * from './game.js';
export * from './frame.js';
export * from './layout.js';
export { isInAudience, isPublic, type Onlooker } from './audience.js';
export { lerpWorld } from './lerp.js';
export { definitionStack, isPredicted } from './define.js';
export { digestBytes } from './digest.js';
export { MigrationError, RulesFault, SaveError, SchemaError, ValueError } from './errors.js';
export { type FieldSpec, isInResult } from './fields.js';
export { layoutOf } from './flatten.js';
export { fitsLayout } from './layout-hash.js';
export { type OverflowCounters, overflowProbe } from './probe.js';
export { isSeed, newSeed, type Seed, seededRandom } from './random.js';
export { compileSchema } from './schema.js';
export { cutText } from './text.js';
export type { MatchResult, ResultRow, Sight } from './types.js';
export {
  findNamed,
  mapEntities,
  mapReferences,
  normalizeValues,
  type ReferenceKind,
  resolveOptions,
  teamCountOf,
} from './values.js';
export type { EmittedEvent, EmittedReport } from './outputs.js';
export { readRow } from './rows.js';
export { createSight, type MutableSight } from './sight.js';
export { Simulation } from './simulation.js';
export { Stepper } from './stepper.js';
export { ABSENT, CONNECTED, HELD, LATEST_EDITION, WorldState } from './state.js';
