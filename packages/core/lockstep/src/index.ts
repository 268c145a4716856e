export { lockstepBounds, lockstepSettings, type LockstepSettings } from './settings.js';
export { LockstepClient } from './client.js';
export { LockstepRoom } from './room.js';
