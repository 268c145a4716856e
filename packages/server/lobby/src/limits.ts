// An address is an IPv4 address or an IPv6 /56, which is what one household is given. Each lobby counts for itself.
// The figures leave room for a LAN party of 250 behind one address.
export const IPV6_PREFIX_BITS = 56;

export const PER_MINUTE = {
  requests: 12_000,
  /** With their relay sockets. Counted apart, so that no other request keeps a player from their match after an outage. */
  rejoins: 30_000,
  /** By any route. Each starts a thread, and leaves a result. */
  creates: 120,
  /** Right or wrong, each takes about 10 ms to hash. */
  passwords: 600,
  /** With a filter that few match, one answer reads a thousand records. */
  results: 300,
  /** Replay files, and the builds of earlier deploys that they need. */
  replays: 600,
  /** Each makes a key pair in the gateway. A move makes every one of a match's browsers offer again. */
  offers: 1200,
  /** New ones, which is also how fast a party's code can be guessed. */
  entries: 600,
  /** Wrong codes and passwords, with the tries still being checked. */
  guesses: 200,
  /** Counted apart, so that players behind the operator's address cannot lock the operator out by mistyping. */
  admin_guesses: 60,
} as const;

export const AT_ONCE = {
  /** Four to a room, and under two thirds of a host's default. */
  rooms: 64,
  seats: 300,
  /** Two a seat, since a rejoin overlaps the socket that it replaces. */
  sockets: 600,
  watchers: 300,
  /** People who wait in queues. */
  entries: 300,
  /** A browser opens up to six. */
  connections: 2000,
} as const;

/**
 * For each core of the hosts, up to `AT_ONCE.rooms`. Load shows only once rooms are played in, so this bounds an address
 * that opens them all first: that many full rooms of `raid` take three fifths of a core.
 */
export const ROOMS_PER_CORE = 20;
/** However few the cores: a hundred people, four to a room. */
export const MIN_ROOMS_AT_ONCE = 25;
/** With less headroom than this the hosts are busy, and the rest is kept for addresses that hold little… */
export const BUSY_BELOW_HEADROOM = 1 / 3;
/** …which is this much: one full arena, or as many people four to a room. */
export const AT_ONCE_WHEN_BUSY = { rooms: 16, seats: 64 } as const;

/** An idle room costs by its tick rate, so one that ticks faster than this counts as several. */
export const TICK_RATE_OF_ONE_ROOM = 60;

/** Addresses whose rates are remembered. */
export const MAX_TRACKED_ADDRESSES = 50_000;
export const QUOTA_SWEEP_MS = 30_000;

/** Over all addresses. */
export const MAX_WATCHERS = 5000;
/** A watcher that is behind for this long is dropped, and starts afresh when it connects again. */
export const STALLED_WATCHER_MS = 30_000;
/** Changes within this time go out as one. */
export const LIVE_LIST_INTERVAL_MS = 200;
/** Well under the 60 s after which proxies commonly close an idle connection. */
export const HEARTBEAT_MS = 15_000;

/** By one search or quick join, which then takes about a millisecond however many rooms there are. */
export const MAX_ROOMS_EXAMINED = 3000;
export const INDEX_RETRY_MS = 1000;
/** The feed says nothing of what the directory merely forgets, such as a claim that was never used. */
export const INDEX_RELOAD_MS = 60_000;
/** Kept so that a late answer cannot bring a room back, and so that results are known while the directory is away. */
export const MAX_REMEMBERED_ENDS = 1000;
/** Pages read for one answer from the results, when a filter matches few. */
export const MAX_RESULT_PAGES = 5;

/** A host that is asked says that a room has ended while it is still storing the last of the replay. */
export const REPLAY_STORED_WITHIN_MS = 1500;
export const REPLAY_POLL_MS = 50;
/** Small enough not to hold Redis up while a replay is served. */
export const REPLAY_READ_BYTES = 256 * 1024;

export const HOOK_TIMEOUT_MS = 10_000;
/** A burst is seated a room at a time, so the last of it waits for many creates. Under the SDK's own deadline. */
export const MATCHMAKING_TIMEOUT_MS = 25_000;
export const MATCHMAKING_POLL_MS = 20;
/** A hook that refuses a player this many rooms is taken to refuse them all. */
export const MAX_QUICK_JOIN_DENIALS = 3;
/** How long others wait for a lobby that said it would create a room, and may have died. */
export const CREATION_CLAIM_MS = 10_000;
/** How long after the first of a group the last may still ask to play again. */
export const POINTER_LIFE_MS = 3_600_000;

/** People who wait in queues at one lobby. Each holds a connection. */
export const MAX_WAITING_ENTRIES = 20_000;
/** How long a request waits for a seat, and how long while its party is gathering or it is being seated. */
export const ENTRY_POLL_MS = 4000;
export const ENTRY_SHORT_POLL_MS = 1000;
/** An entry that has not been asked about for this long is matched no more, until it is. */
export const ENTRY_LISTED_MS = ENTRY_POLL_MS + 3000;
/** An entry keeps its place this long after its last change. */
export const ENTRY_LIFE_MS = 30 * 60_000;
/** Longer than a create takes. After it, the lobby that claimed an entry is taken to have died. */
export const ENTRY_CLAIM_MS = 12_000;
/** Time for a friend to read a code and type it. */
export const PARTY_WAIT_MS = 180_000;
export const QUEUE_PASS_MS = 500;
/** How long the other lobbies leave a queue to one that has stopped making its passes. */
export const QUEUE_TURN_MS = 2000;
/** Rooms that one lobby is opening for its queues at a time. The rest are matched again in a later pass. */
export const MAX_QUEUE_SEATINGS = 32;

export const MAX_GZIP_SOURCE_BYTES = 8 * 2 ** 20;
export const MAX_GZIP_CACHE_BYTES = 32 * 2 ** 20;

/** A join waits this long for the player's earlier reports to be delivered, which usually takes a fraction of it. */
export const OWED_REPORTS_WAIT_MS = 2000;
export const OWED_REPORTS_POLL_MS = 100;
/** How long the directory names the room that a player was last loaded for. Longer than a join takes. */
export const VISIT_LIFE_MS = 60_000;
/** Of players whose ended rooms may still owe reports: how many a lobby remembers, and how many rooms it reads at its start. */
export const MAX_OWED_IDENTITIES = 100_000;
export const MAX_OWING_ROOMS_READ = 5000;
/** Every lobby holds each world's record, of a kilobyte or two, and the directory its checkpoint and replay. */
export const MAX_WORLDS = 100_000;
/** Past this many, only a back end makes more. */
export const MAX_WORLDS_FOR_PLAYERS = 10_000;
export const MAX_WORLDS_PER_ADDRESS = 100;
/** A server command follows its room through a failover, which takes a few seconds. */
export const SEND_TIMEOUT_MS = 10_000;
export const SEND_RETRY_MS = 200;
/** A world's file, with its checkpoint in base64. Only an operator can send one. */
export const MAX_WORLD_FILE_BYTES = 64 * 2 ** 20;
