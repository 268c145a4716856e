export * from './directory.js';
export type * from './records.js';
