export type { AuthRequest, CreateAttempt, JoinAttempt, LobbyHooks, Player } from './hooks.js';
export { inTime } from './hooks.js';
export { LobbyManager } from './manager.js';
export { Quotas } from './quotas.js';
export { addressKey } from './rates.js';
export { LimitError } from './refusals.js';
export { lobbyRoutes } from './routes/index.js';
export { toRoom } from './views.js';
