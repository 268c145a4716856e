export { ApiError, type ErrorCode, type Room } from '#core/api';
export type { AuthRequest, CreateAttempt, JoinAttempt, Player } from '#server/lobby';
export { SettingError, type Hooks, type ServerOptions, type SettingName } from './options.js';
export { startServer, type Server } from './server.js';
