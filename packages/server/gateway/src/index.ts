export type { Arrival } from './candidates.js';
export { Gateways, type PeerOffer } from './gateways.js';
export type { UdpEndpoint } from './protocol.js';
export { sanitizeOffer } from './sdp.js';
