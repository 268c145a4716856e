import { LEASE_MS, LEASE_RENEWAL_MS, type Retention } from '#server/cluster';

/** The socket in use and the one that replaces it. A third closes the oldest. */
export const MAX_RELAY_SOCKETS_PER_SEAT = 2;
/** A freed seat's sockets stay open this long, so that its player can be told why. */
export const GOODBYE_MS = 1000;

/** An answer waits this long for its change to be stored, and is then given all the same. */
export const WRITE_TIMEOUT_MS = 500;
/** Long enough for the watchdog to end a hung match, and within the lobby's deadline for a close. */
export const CLOSE_TIMEOUT_MS = 4000;
export const WRITE_RETRY_MS = 1000;
/** Of one room's replay, while the directory is away: over ten minutes of the busiest bundled game. */
export const MAX_QUEUED_REPLAY_BYTES = 4 * 2 ** 20;
/** This much of a replay's stored end stays in memory, to be written again to a Redis that has lost it. */
export const RETAINED_REPLAY_BYTES = 2 ** 20;
/** Hours of play. A match that outgrows it goes on without a replay. */
export const MAX_REPLAY_BYTES = 64 * 2 ** 20;

/** The least time between two writes of a host's frames. */
export const LOG_INTERVAL_MS = 75;
/** In a cluster that spaces its checkpoints out. With an increment's own wait, a tick is still stored within 0.25 s. */
export const LARGE_CLUSTER_LOG_INTERVAL_MS = 115;
/** A lease, and the time that a lobby takes to see it lapse and to call. */
export const CUT_OFF_MS = LEASE_MS + 2 * LEASE_RENEWAL_MS;

/** While a room's players wait for a host that does not answer, its lease is read this often. */
export const LAPSE_POLL_MS = 100;

/** Beside how many others under suspicion a match may run at each restore in a row. After the last it ends. */
export const SUSPECTS_BY_RESTORE = [Infinity, 15, 0];
/** A match that runs this long after a restore did not kill its process. */
export const PROVEN_AFTER_SECONDS = 5;
/** A match that crashes sooner than this under a new build goes back to the one before. */
export const BUILD_PROVEN_AFTER_SECONDS = 30;
/** A match that waits for its turn, or for a build that works, is kept this much longer: time for a rollback. */
export const WAITING_MATCH_KEPT_MS = 15 * 60_000;

/** A move pauses its match while hosts, lobbies and clients all work on it, so each two cores take one at a time. */
export const CORES_PER_MOVE = 2;
/** However many cores this host has, the others may have few. */
export const MAX_MOVES_AT_ONCE = 4;
/** Threads readied ahead for each of those. Starting one takes a core, which a paused match would have to wait for. */
export const MOVES_PER_BATCH = 8;
/** A batch waits no longer for a host to ready a thread, so that the threads which others readied are still kept. */
export const BATCH_TIMEOUT_MS = 4000;
/** A host that is busy with creates may never be done starting threads. */
export const WARMING_TIMEOUT_MS = 1000;
/** Time for a moved match's players to come back before the next move competes with them. */
export const REJOINING_MS = 50;
/** What a move takes when moves wait their turn. A shutdown that has less left for each room makes them all at once. */
export const UNHURRIED_MOVE_MS = 300;
/** How often a room that no host took is offered again, and how often a shutdown looks whether it is done. */
export const DRAIN_RETRY_MS = 500;
export const DRAIN_POLL_MS = 100;
/** The end of a drain's time, or half of it if that is less, is kept for saving what could not be moved. */
export const DRAIN_SAVING_MS = 2000;
/** Saving gets this long even if the drain was given no time at all. */
export const MIN_SAVING_MS = 500;
/** A thread readied for a move that never came. */
export const RESERVATION_KEPT_MS = 10_000;

/** A host keeps its latest ended rooms, to publish them again if the directory loses them. */
export const MAX_REMEMBERED_ENDS = 200;
/** Ends that wait for the directory to come back are kept up to this many. */
export const MAX_UNWRITTEN_ENDS = 2000;
export const DEFAULT_RETENTION: Retention = {
  maxAgeMs: 7 * 24 * 3600_000,
  maxRooms: 10_000,
  maxReplayBytes: 256 * 2 ** 20,
  // At a few kilobytes each, about as much memory as the replays.
  maxOverdueResults: 100_000,
};
/** Also how soon a full Redis gives up old replays. */
export const PRUNE_INTERVAL_MS = 10_000;
export const SWEEP_INTERVAL_MS = 1000;
/** Abandoned rooms looked at in one sweep. */
export const SWEEP_BATCH = 50;
/** Results on their way to the hook at a time, and the least wait before one is tried again. */
export const MAX_DELIVERIES = 16;
export const DELIVERY_RETRY_MS = 5000;
/** A shutdown waits this long for the hook. What it has not taken by then is delivered later. */
export const LAST_DELIVERIES_MS = 2000;

/** A report that was refused is tried again after `first`, and then after twice as long each time. */
export const REPORT_RETRY_MS = { first: 100, max: 5000 };
/** Server commands of one room that wait for their tick to be stored. */
export const MAX_WAITING_SENDS = 1024;
/** Longer than a restored match waits for its players, and within the lobby's deadline for the call. */
export const SEND_TIMEOUT_MS = 3500;
/** A world whose rules failed is not woken for this long, so that its players' retries do not keep a core busy. */
export const FAILED_WORLD_RETRY_MS = 5000;

/** How long a host remembers that a match could not move to its schema. The values in the way may be gone by then. */
export const REFUSAL_KEPT_MS = 30_000;
/** A world's replay that grows past this drops its oldest parts, down to half of it. */
export const MAX_WORLD_REPLAY_BYTES = 2 * 2 ** 20;
/** A world's ticks are renumbered only as it starts, and must be before this many more have run: 26 days at 60 Hz. */
export const MAX_TICKS_PER_RUN = 2 ** 27;
/** A record names this many earlier builds, to keep them from being pruned. A world's replay seldom reaches further back. */
export const MAX_BUILDS_PER_REPLAY = 32;
