/** The largest honest body is a party in which each member brings a token. */
export const MAX_BODY_BYTES = 64 * 1024;
/** A frame is one datagram of at most 1,150 bytes. One a little over is dropped and counted; past this, the socket is closed. */
export const MAX_FRAME_BYTES = 4096;
/** An honest client sends a frame whole. */
export const MAX_FRAGMENTS = 16;
/** Many seconds of a player's frames, as arrive together after a stall. One thread reads every socket's. */
export const MAX_FRAMES_PER_SECOND = 2000;
/** The share of the main thread's time that `/metrics` may take, however often it is asked for. */
export const MAX_SCRAPE_SHARE = 0.1;
/** A rendering that took longer than a tenth of this was held up by something else. */
export const MAX_SCRAPE_PAUSE_MS = 250;
/** At prom-client's own 10 ms, waking for the samples is half of an idle server's CPU. */
export const EVENT_LOOP_SAMPLE_MS = 100;
/** For a request's headers and body to arrive. */
export const REQUEST_TIMEOUT_MS = 10_000;
export const REQUEST_CHECK_INTERVAL_MS = 1000;
/** A response that nobody reads is given up after this long. Longer than any answer takes, and than a heartbeat. */
export const STALLED_CONNECTION_MS = 60_000;
/** How long requests and sockets that are under way may delay an exit. */
export const CLOSE_GRACE_MS = 1000;

/** Short enough to type, long enough not to be guessed at the rate that is allowed. */
export const MIN_ADMIN_TOKEN_LENGTH = 8;
/** How soon the admin token is back in a directory that lost it. */
export const ADMIN_TOKEN_RENEWAL_MS = 5000;

/** RFC 7518 asks for a key as long as the hash. A shorter one can be found from any token, offline. */
export const MIN_JWT_SECRET_BYTES = 32;
export const JWT_CLOCK_TOLERANCE_SECONDS = 30;
/** How long a key that its issuer has withdrawn still serves, while the issuer answers. */
export const JWKS_MAX_AGE_MS = 600_000;
/** Between fetches, so that neither an outage nor tokens with made-up key ids cost a fetch for each sign-in. */
export const JWKS_COOLDOWN_MS = 30_000;
export const JWKS_TIMEOUT_MS = 5000;

/** As Standard Webhooks recommends. */
export const MIN_WEBHOOK_SECRET_BYTES = 24;
export const WEBHOOK_TIMEOUT_MS = 15_000;

/** A week, which a timer can still count in milliseconds. */
export const MAX_TIMEOUT_SECONDS = 604_800;

/** A match may go on, under a newer build, after the one that its replay starts with was last served. */
export const BUILD_GRACE_DAYS = 1;
export const BUILD_PRUNE_INTERVAL_MS = 3_600_000;
