export type * from './contract.js';
export { CellMap } from './cells/map.js';
export { Meter } from './meter.js';
export { SnapshotClient } from './snapshot-client.js';
export { SnapshotRoom } from './snapshot-room.js';
