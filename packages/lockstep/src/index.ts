export { lockstepBounds, lockstepSettings, type LockstepBounds, type LockstepSettings } from './settings.js';
export { LockstepClient } from './client.js';
export { LockstepRoom } from './room.js';
