const KB = 1024;
const MB = 1024 * KB;

// The watchdog.

export const WATCHDOG_ROUND_MS = 250;
/** Three seconds. Rounds are counted, not time, so that a machine that was paused is not taken for a hang. */
export const HANG_ROUNDS = 12;
/** A thread is asked where it is stuck a second before it is ended, so that the asking is over by then. */
export const HANG_TRACE_ROUNDS = 7;
/** Thirty seconds: a thread starts in a tenth of one, but a starved machine is no reason to fail a create. */
export const BOOT_ROUNDS = 120;

// Threads.

/** A burst of creates grows the stock of warm threads to this. Each idles in 10 to 13 MB. */
export const MAX_SPARE_THREADS = 4;
/** The stock is refilled in every round, so it need not hold a whole burst. */
export const TAKEN_PER_SPARE = 2;
/** A host keeps up to this many ready for its share of another's matches, since starting them is most of a failover's pause. */
export const MAX_STANDBY_THREADS = 16;
/** While this many restores came within this many rounds, no spare is started: they and their players need the cores. */
export const RESTORE_BURST = { restores: 3, rounds: 8 };
/** Five seconds: how long a burst is remembered, and how long a used thread waits for another match. */
export const SPARE_ROUNDS = 20;
/** Bounds whatever a match leaves in its thread that the check for leftovers cannot see. */
export const MAX_MATCHES_IN_A_THREADS_LIFE = 64;
/** A match joins a shared thread only if their ticks then take less of a core than this. */
export const MAX_SHARED_THREAD_LOAD = 0.5;
/** With `auto`, a thread whose matches have grown to this between them gives up the most expensive. */
export const CROWDED_THREAD_LOAD = 0.75;
/** With `auto`. Sixteen make a thread's own memory small beside theirs, and being cheap they need the limits of eight. */
export const AUTO_SHARING = { matches: 16, sizedFor: 8 };
/** With `auto`, a match whose tick takes longer has a thread to itself, since its neighbours would wait that long. */
export const MAX_SHARED_TICK_MS = 2;
/** Half a second of such ticks. One slow round may be the compiler's, or another program's. */
export const EXPENSIVE_ROUNDS = 2;
/** With `auto`, a thread that has used this much of its heap or its buffers is taken to leak. */
export const LEAKING_MEMORY_SHARE = 0.5;
/** Rooms that are remembered as needing a thread of their own. More than a host can run. */
export const MAX_ISOLATED_ROOMS = 4096;
/** Worlds lie outside the heap, in typed arrays, so only a leak comes near these. */
export const HEAP_MB = { base: 96, perMatch: 32 };
export const BUFFERS_MB = { base: 256, perMatch: 256 };
/** A tick leaves little garbage, and V8's default would let each thread grow by 32 MB. */
export const YOUNG_HEAP_MB = { perMatch: 1, most: 3 };
/** Half a minute. The compiler goes on freeing memory for minutes after a thread has started. */
export const RETURN_MEMORY_ROUNDS = 120;
/** Blocks from this size come straight from the system and go back to it. Node reads a socket into 64 KB. */
export const SYSTEM_ALLOCATION_BYTES = 128 * KB;

// A thread's loop.

/** Well inside the watchdog's timeout. */
export const MAX_SLEEP_MS = 1000;
/** A longer sleep is spent in the event loop, where a datagram ends it, so that a slow room still answers at once. */
export const MAX_BLOCKING_SLEEP_MS = 60;
/** libuv reads no more than this from one socket in a turn of the event loop, and a bare socket is read alike. */
export const DATAGRAMS_PER_READ = 32;
/** 512 datagrams from each port. After that the tick runs, and the rest wait in the kernel. */
export const MAX_READS_PER_WAKE = 16;
/** A crowded room's first players need not wait until its last one's packet is written. */
export const DATAGRAMS_PER_SEND = 16;
/** 6,000 datagrams a second: 100 players at 60 Hz, and about what Linux's default buffer holds between two ticks. */
export const CROWDED = { windowMs: 100, datagrams: 600 };
/** A crowded port is read this often, so that junk cannot fill its buffer and push the players' datagrams out. */
export const CROWDED_SLEEP_MS = 2;

// UDP.

/** Asked for; the kernel grants up to `net.core.rmem_max` and `wmem_max`. */
export const SOCKET_BUFFER_BYTES = 1 * MB;
/** Waiting for room in the kernel. Past this the link is saturated, and old snapshots are worth nothing. */
export const MAX_UNSENT_UDP_BYTES = 256 * KB;

// The relay.

/** For each four matches in a thread. Outbound, six full sends to 64 players. */
export const RING_BYTES = { inbound: 256 * KB, outbound: 512 * KB };
export const MATCHES_PER_RING_SIZE = 4;
/** One socket's share of the inbound ring: seconds of honest input, and too little to crowd out the others. */
export const MAX_UNREAD_SOCKET_BYTES = 16 * KB;
/** The room sends no updates long before this. It bounds the rest, for a client that has stopped reading. */
export const MAX_UNSENT_SOCKET_BYTES = 64 * KB;
/** Above this many sends a second, looking at every ring on a timer wakes the main thread less than being called. */
export const RELAY_POLLING = { fromSendsPerSecond: 750, intervalMs: 2 };

// Load.

/** The weight of each round's sample: a change shows fully after about four seconds. */
export const LOAD_SMOOTHING = 1 / 8;
/** The rest is for the running matches' bad moments. */
export const MAX_CPU_SHARE = 0.85;
/** For the ticks of all rooms, those that have yet to start included. Reading sockets and the main thread come on top. */
export const MAX_TICK_SHARE = 0.75;
/** Two seconds of play give a match's cost. */
export const COST_WINDOW_ROUNDS = 8;
/** By build and options. Players choose options, so there is no end to those. */
export const MAX_REMEMBERED_COSTS = 256;
/** Once hosts use this much of a machine, all its work counts. Below it, a laptop that is compiling still opens rooms. */
export const MIN_HOSTS_SHARE = 0.4;
export const MIN_FREE_MEMORY_BYTES = 64 * MB;
/** Set aside for each thread that has yet to start. */
export const THREAD_MEMORY_BYTES = 16 * MB;

/** Rooms that have series of their own, in a whole cluster: 11 each. The hosts share this equally. */
export const MAX_NAMED_ROOMS = 1000;
export const MIN_NAMED_ROOMS_PER_HOST = 2;
/** A game's `prepare` compiles WebAssembly in well under a second. One that takes this long waits for what never comes. */
export const MAX_PREPARE_MS = 10_000;
