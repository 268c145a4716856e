export type { NumberedReport } from '#core/record';
export { undeliveredReports, type BackEndNews, type SentCommand } from './back-end.js';
export * from './contract.js';
export { GameInstance } from './game-instance.js';
export { SaveSchedule } from './save-schedule.js';
export { CHECKPOINT_INTERVAL_MS, INCREMENT_INTERVAL_MS, MAX_UNDELIVERED_REPORTS } from './limits.js';
