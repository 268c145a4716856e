export { ApiError, type ErrorCode, type Room } from '#api';
export type { AuthRequest, CreateAttempt, JoinAttempt, Player } from '#lobby';
export { SettingError, type Hooks, type ServerOptions, type SettingName } from './options.js';
export { startServer, type Server } from './server.js';
