export * from './game.js';
export * from './frame.js';
export * from './layout.js';
export { isInAudience, isPublic, type Onlooker } from './audience.js';
export { lerpWorld } from './lerp.js';
export { isPredicted } from './define.js';
export { digestBytes } from './digest.js';
export { RulesFault, SaveError, SchemaError, ValueError } from './errors.js';
export { type FieldSpec, isInResult } from './fields.js';
export { layoutOf } from './flatten.js';
export { seededRandom } from './random.js';
export { compileSchema } from './schema.js';
export { cutText } from './text.js';
export type { MatchResult, Sight } from './types.js';
export {
  findNamed,
  mapEntities,
  mapReferences,
  normalizeValues,
  type ReferenceKind,
  resolveOptions,
} from './values.js';
export type { EmittedEvent } from './events.js';
export { readRow } from './rows.js';
export { createSight, type MutableSight } from './sight.js';
export { Simulation } from './simulation.js';
export { Stepper } from './stepper.js';
export { ABSENT, CONNECTED, HELD, WorldState } from './state.js';
