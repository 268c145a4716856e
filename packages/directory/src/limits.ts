/** A host that is silent for this long may lose its rooms. It leaves time to restore them within five seconds. */
export const LEASE_MS = 2000;
/** A lapsed host's address is kept this long, so that others can ask whether it is dead or only cut off from Redis. */
export const LAPSED_HOST_KEPT_MS = 10 * 60_000;
/** A claim on a new room that is not followed by a write. Far longer than any game takes to start. */
export const UNUSED_CLAIM_KEPT_MS = 60_000;
/** Short enough for a lobby to answer within two seconds while Redis is silent. */
export const REDIS_DEADLINE_MS = 1000;
/** A small part of a lease, so that hosts are back before the directory counts as settled. */
export const REDIS_RECONNECT_MS = 200;
/** At start-up. A Redis that is started at the same moment has time to come up. */
export const REDIS_FIRST_CONNECT_MS = 5000;
/** Rooms forgotten by one script, during which Redis serves nobody else. */
export const PRUNE_BATCH = 200;
