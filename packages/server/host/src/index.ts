export type { HostOptions } from './context.js';
export { Host } from './host.js';
export { internalRoutes } from './routes.js';
export * as HOST_LIMITS from './limits.js';
export { failoverShare } from './failover.js';
export { logIntervalMs } from './frame-log.js';
