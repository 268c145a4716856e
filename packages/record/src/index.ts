export { type Checkpoint, decodeCheckpoint, encodeCheckpoint } from './checkpoint.js';
export { endChunk, type ReplayEnd } from './chunk.js';
export { RecordError, type RecordProblem } from './errors.js';
export type { GameOfBuild } from './playback.js';
export { type ReplayEvent, ReplayPlayer } from './player.js';
export { Recorder } from './recorder.js';
export { describeReplay, type ReplayHeader, replayHeader, type ReplayInfo } from './replay.js';
export { type Verdict, verifyReplay } from './verify.js';
export type { ReplayScene } from './viewpoint.js';
