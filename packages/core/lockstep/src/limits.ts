/** What a datagram spends, at most, on sealing, acks and the framing of one fragment. */
export const PACKET_OVERHEAD_BYTES = 30;

/** How far a sender runs ahead of its oldest unacknowledged fragment, and so the most that a receiver buffers. */
export const WINDOW_FRAGMENTS = 1024;
/** Copies of a fragment that may be in flight at once. At 10% loss, one in a thousand then needs a round trip more. */
export const MAX_COPIES = 3;
/** Packets that a redundant sender remembers. An older one that is still unacknowledged counts as lost. */
export const REMEMBERED_PACKETS = 256;
/** A client that has not acknowledged this many fragments is dropped: its rejoin is quicker than catching up. */
export const MAX_BACKLOG_FRAGMENTS = 8192;

/** An order this large takes four seconds to send at the default packet size and rate. */
export const MAX_ORDER_BYTES = 2048;
/** Orders of one player that were given and have not yet taken effect. */
export const MAX_WAITING_ORDERS = 128;
/** Orders that a client keeps after they took effect, in case the match is restored from before that. */
export const KEPT_ORDERS = 64;
/** An order's ticks are sent in 16 bits. One that has waited longer for a connection names no entity and no player. */
export const MAX_ORDER_AGE_TICKS = 2 ** 14;
/** Orders of one player that a room holds: after a restore, the kept ones come again with those that wait. */
export const MAX_HELD_ORDERS = MAX_WAITING_ORDERS + KEPT_ORDERS;
/** The largest turn is a setup with a nearly whole order from each of 255 players. */
export const MAX_TURN_BYTES = 256 * MAX_ORDER_BYTES;

/** The share of the room's packets that orders may fill for long. The rest is for resends, chat and repairs. */
export const ORDERS_SHARE = 0.6;

/** The round trip up to which an order keeps its constant delay. */
export const PROMISED_ROUND_TRIP_MS = 50;
/** Ticks that a client runs in one go, so that catching up does not freeze its page. */
export const MAX_TICKS_AT_ONCE = 64;
/** A client that is further behind than this loads the world afresh. */
export const MAX_BEHIND_SECONDS = 60;

/** A client is sent the state at most this often, since each time costs the room a pass over its world. */
export const MIN_STATE_GAP_MS = 1000;
/** Rows that a client sends digests of, which keeps the message within the channel's limit. The rest are all sent. */
export const MAX_DIGESTS = 32_768;
