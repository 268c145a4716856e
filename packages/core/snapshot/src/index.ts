export type * from './contract.js';
export { CellMap } from './cells/map.js';
export { EventBacklog, EventPosition, readMissedEvents, restoreBacklogs, saveBacklogs } from './event-backlog.js';
export type { MissedEvents } from './event-backlog.js';
export { Echo, EncodedEvent } from './events.js';
export { Meter } from './meter.js';
export { SnapshotClient } from './snapshot-client.js';
export { SnapshotRoom } from './snapshot-room.js';
