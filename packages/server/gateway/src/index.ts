export { Gateways } from './gateways.js';
export { sanitizeOffer } from './sdp.js';
