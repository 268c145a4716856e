/** A browser's offer of one data channel is about 500 characters, and 200 more for each of its candidates. */
export const MAX_OFFER_LENGTH = 8000;

/** A gateway's JavaScript thread is saturated at about this many, at 60 packets a second each way for each peer. */
export const MAX_PEERS_PER_GATEWAY = 400;
/** A gateway whose thread is busier than this takes no new peer, however few it has. */
export const MAX_THREAD_UTILIZATION = 0.7;
/** A reconnect overlaps the peer that it replaces. One more closes the seat's oldest. */
export const MAX_PEERS_PER_SEAT = 2;
/** As many as the seats that one address may hold. */
export const MAX_PEERS_PER_ADDRESS = 300;
/** So that one address cannot fill a gateway with offers alone. A LAN party's peers open within milliseconds. */
export const MAX_OPENING_PEERS_PER_ADDRESS = 64;

/** Opening takes about seven round trips, and a second more for each packet of the handshake that is lost. */
export const OPEN_TIMEOUT_MS = 15_000;
/** A room sends to each of its clients several times a second, so a peer that it ignores has no seat there now. */
export const ROOM_SILENCE_MS = 5000;
/** A client sends at least four packets a second. If none comes it is sent none, which makes it fall back. */
export const CLIENT_SILENCE_MS = 750;
/** A client at the highest send rate stays under a quarter of this, even with the burst that follows a stall. */
export const MAX_PACKETS_PER_SECOND = 2000;

/** The least that IPv6 allows, and what many VPNs have. The largest datagram still fits in one SCTP packet. */
export const PATH_MTU_BYTES = 1280;
/** Holds full packets for a round trip of about 400 ms. Past that, they are dropped. */
export const SCTP_SEND_BUFFER_BYTES = 64 * 1024;
/** A message waits here only until the library's thread reads it. The default is 1 MB for each peer. */
export const SCTP_RECEIVE_BUFFER_BYTES = 64 * 1024;

export const REPORT_INTERVAL_MS = 1000;
/** A gateway that misses this many reports in a row is hung, and is killed. */
export const MAX_MISSED_REPORTS = 10;
/** Doubles for as long as the gateway keeps failing. */
export const MIN_RESTART_DELAY_MS = 250;
export const MAX_RESTART_DELAY_MS = 30_000;

/** How long the addresses of a public name are remembered, and of how many names. */
export const NAME_CACHE_MS = 60_000;
export const MAX_CACHED_NAMES = 100;
export const MAX_CANDIDATES = 4;
