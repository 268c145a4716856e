export type { HostOptions } from './context.js';
export { Host } from './host.js';
export { openReplay } from './replay.js';
export { internalRoutes } from './routes.js';
export { roomEnded } from './seat-rules.js';
export { hashPassword, isCreatorKey, sameSecret, seatOf, wasKicked } from './secrets.js';
