export type { AuthRequest, CreateAttempt, JoinAttempt, LoadRequest, LobbyHooks, SignedInPlayer } from './hooks.js';
export { inTime } from './hooks.js';
export { startLobby, type LobbyManager } from './manager.js';
export { Quotas } from './quotas.js';
export { addressKey } from './rates.js';
export { LimitError } from './refusals.js';
export { lobbyRoutes } from './routes/index.js';
export { createStudioRoom, sendServerCommand } from './studio-rooms.js';
export { toBackEndRoom } from './views.js';
