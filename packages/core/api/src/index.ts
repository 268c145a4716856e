export * from './address.js';
export * from './admin.js';
export * from './errors.js';
export * from './games.js';
export * from './limits.js';
export * from './requests.js';
export * from './rooms.js';
export * from './text.js';
