export type { HostOptions } from './context.js';
export { Host } from './host.js';
export { HostPool, restoreNeeds, type Capacity } from './pool.js';
export { openReplay } from './replay.js';
export { internalRoutes } from './routes.js';
export { roomEnded } from './seat-rules.js';
export { hashPassword, isCreatorKey, sameSecret, seatOf, wasKicked } from './secrets.js';
export * from './service.js';
