export { decoding } from './block.js';
export {
  addSchema,
  type Checkpoint,
  decodeCheckpoint,
  encodeCheckpoint,
  formerBuildsAfter,
  resumeSimulation,
  stampCheckpoint,
} from './checkpoint.js';
export { endChunk } from './chunk.js';
export { RecordError, type RecordProblem } from './errors.js';
export { encodeIncrement, incrementsAfter, notesOf, replayChunksOf, runIncrements } from './increment.js';
export type { BackEndNotes, NumberedReport } from './notes.js';
export { ReplayPlayer } from './player.js';
export { Recorder } from './recorder.js';
export { describeReplay, dropOldestParts, replayHeader, type ReplayInfo } from './replay.js';
export { verifyReplay } from './verify.js';
export { Viewpoint } from './viewpoint.js';
