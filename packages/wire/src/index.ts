export * from './bits.js';
export * from './channel.js';
export * from './control.js';
export * from './handshake.js';
export * from './limits.js';
export * from './sealer.js';
export * from './ticket.js';
export * from './values.js';
