export * from './matcher.js';
export * from './ratings.js';
