/** With this much unsent the link is stuck, and more packets would only be stale when it clears. */
export const MAX_UNSENT_RELAY_BYTES = 16 * 1024;
export const MAX_UNSENT_CHANNEL_BYTES = 4 * 1024;

/** With no answer over UDP in this long, `auto` tries a WebSocket. */
export const UDP_TRIAL_MS = 1000;

/** Opening takes about seven round trips, and a second more for each packet of the handshake that is lost. */
export const CHANNEL_OPEN_TIMEOUT_MS = 12_000;
/** How long packets alternate between an open channel and the WebSocket before the channel is given up. */
export const CHANNEL_PROBE_MS = 2000;
/** The channel counts as silent after this many of its usual gaps, within these bounds. */
export const CHANNEL_SILENCE = { gaps: 6, minMs: 200, maxMs: 750 } as const;
/** A deadline that is noticed this late was passed while this program was not running. It gets this much longer. */
export const STALL_MS = 50;
/** After a fallback, a WebSocket that stays silent for a round trip and this much more is replaced. */
export const RELAY_ANSWER_MS = 250;
/** A WebSocket that closes while the channel carries the game is opened again after this long. */
export const RELAY_REOPEN_MS = 2000;

/** Doubles with each failure. At the longest, Chromium's 500 connections for a page last a day of blocked UDP. */
export const MIN_CHANNEL_RETRY_MS = 1000;
export const MAX_CHANNEL_RETRY_MS = 180_000;
/** A channel that has worked for this long resets the backoff. */
export const CHANNEL_STABLE_MS = 20_000;

/** After a lobby has failed to answer about an entry in a queue. */
export const ENTRY_RETRY_MS = 1000;
/** Longer than a queue's room waits for its people, with a restore in between. */
export const QUEUE_START_MS = 60_000;

/** Used tickets that are remembered, so that none opens a second connection. Past this the oldest is forgotten. */
export const MAX_REMEMBERED_TICKETS = 10_000;
