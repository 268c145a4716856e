export { lockstepBounds, lockstepSettings, type LockstepBounds, type LockstepSettings } from './settings.js';
