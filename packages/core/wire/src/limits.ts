/** With the headers of WebRTC, UDP and IPv6 it fits a path of 1,280 bytes, the least that IPv6 and most tunnels give. */
export const MAX_DATAGRAM_BYTES = 1150;

/** How far out of order a packet may arrive and still be told from a replay. */
export const REPLAY_WINDOW_PACKETS = 64;

/** Earlier packets that each ack also covers, so that a lost ack costs nothing. */
export const ACK_HISTORY_PACKETS = 8;

/** How far the reliable stream may run ahead of its oldest unacknowledged byte. Offsets are sent in 16 bits. */
export const STREAM_WINDOW_BYTES = 16 * 1024;

/** Segments that a receiver keeps while it waits for an earlier one. Later ones go unacknowledged, and come again. */
export const MAX_EARLY_SEGMENTS = 256;

/** The largest reliable message, and the most that may wait to be acknowledged, by who sends it. */
export const MAX_STREAM_BYTES = { room: 1024 * 1024, client: 128 * 1024 } as const;

/** A peer that acknowledges none of this many packets is given up on. It bounds the work that one ack can cause. */
export const MAX_UNACKED_PACKETS = 4096;
/** In UTF-16 units, as a text field's `maxlength` counts. */
export const MAX_CHAT_LENGTH = 300;
