export { ApiError, type ErrorCode, type Report, type Room, type StudioRoom, type StudioRoomRequest } from '#core/api';
export type { AuthRequest, CreateAttempt, JoinAttempt, LoadRequest, SignedInPlayer } from '#server/lobby';
export { SettingError, type Hooks, type ServerOptions, type SettingName } from './options.js';
export { startServer, type Server } from './server.js';
