import type { RoomCommand } from '#core/seats';

/** A host that is silent for this long may lose its rooms. It is most of a freeze's pause. */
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
/** A wait for a replica holds up the node's other calls, which must still meet their deadline. */
export const REPLICA_TIMEOUT_MS = 200;
/** Past this share of its `maxmemory`, Redis gives up old replays, so that running matches can still be saved. */
export const FULL_MEMORY_SHARE = 0.8;
/** Rooms and replays that one pruning forgets. The next goes on from there. */
export const MAX_PRUNED_AT_ONCE = 10_000;
/** Rooms that one script reads, during which Redis serves nobody else. */
export const ROOMS_PER_READ = 200;
/** A result is tried at least this often, however old it is. */
export const MAX_DELIVERY_DELAY_MS = 3600_000;
/** Rooms whose stored row a node remembers. More than one host runs. */
export const MAX_REMEMBERED_ROOMS = 4096;
/** Unreadable records that a node's log names. After a rollback, every record in Redis may be one. */
export const MAX_NAMED_RECORDS = 1000;
/** About ten seconds of a host's frames. */
export const LOG_ENTRIES_PER_FILE = 64;

/** Beyond this much unsent, a lobby drops a relayed datagram: the protocol copes with loss better than with delay. */
export const MAX_RELAY_BACKLOG_BYTES = 4096;

/** Four tries within each lease. Leases are read as often. */
export const LEASE_RENEWAL_MS = LEASE_MS / 4;
/** Hosts whose load each read of the leases brings, drawn at random. In a larger cluster a node's copy of a load lags. */
export const LOADS_PER_READ = 8;
/** A host that logs nothing while this many rooms are taken from it has died. A drain moves fewer between two entries. */
export const TAKEOVERS_OF_SILENT_HOST = 8;
/** For each so many rooms, a cluster's checkpoints are one interval further apart. Redis then takes about 1,200 a second. */
export const ROOMS_PER_CHECKPOINT_SPACING = 6000;
/** A restore runs this many times as many ticks again, and a host's log is this many times as long. */
export const MAX_CHECKPOINT_SPACING = 4;
/** A node that has not read the leases for this long reads them whole. */
export const HOST_NEWS_KEPT_MS = 60_000;
/** A host's lease shows a room that was placed on it by then. */
export const PLACEMENT_MEMORY_MS = LEASE_MS;
/**
 * Matches that are restored together are shared out as if each host had at least this much headroom. A moment's load
 * can take a host's to 0, and one that then got all the matches would have too few threads ready.
 */
export const MIN_RESTORE_HEADROOM = 1 / 3;
/** Hosts tried for one room. If the best few refuse, the rest have less headroom still. */
export const MAX_PLACEMENT_ATTEMPTS = 4;
/** How long each call to another node may take. Those that start a thread or wait out a hang get longer. */
export const CALL_DEADLINES_MS = {
  create: 8000,
  prepare: 8000,
  restore: 5000,
  closeAsleep: 5000,
  adopt: 3000,
  command: 1800,
  send: 4000,
  owesReports: 1000,
  room: 1000,
  stats: 1000,
  offer: 3000,
  drain: 1000,
  ping: 1000,
};
/** Commands that get another time than the rest. */
export const COMMAND_DEADLINES_MS: Partial<Record<RoomCommand['type'], number>> = {
  close: 5000,
  // The next host's own call then lasts until the lease of a host that froze has lapsed.
  rejoin: 800,
};
export const RELAY_DEADLINE_MS = 1000;
/** A full party, with the longest names and identities. */
export const MAX_CALL_BYTES = 256 * 1024;

/** Rows of one queue's ratings: about 60 MB. Past it, a newcomer's rating is not kept, and nobody's is dropped. */
export const MAX_RATED_PEOPLE = 250_000;
