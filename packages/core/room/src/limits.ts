/** After a longer stall the match skips time rather than race through it, which would only stall it again. */
export const MAX_CATCH_UP_MS = 250;

/** A connection that is silent this long is dropped. Its seat is the host's to hold. */
export const SILENCE_MS = 5000;

/** How long a restored match waits for those who were playing before time runs again. */
export const RESUME_WAIT_MS = 2000;

/** Eight ticks at 60 Hz. With the host's own wait, a crash then takes back less than a quarter of a second. */
export const INCREMENT_INTERVAL_MS = 133;
/** A restore runs every tick since the last checkpoint again. So a match whose ticks are slow is saved more often. */
export const CHECKPOINT_INTERVAL_MS = 5000;
export const MIN_CHECKPOINT_INTERVAL_MS = 1000;
export const MAX_UNSAVED_WORK_MS = 200;

/** How long a last message is repeated for a client that does not acknowledge it. */
export const GOODBYE_MS = 900;

/** A socket with more than this unsent gets no new packet, which would only queue behind stale ones. */
export const MAX_BACKLOG_BYTES = 1000;

/** An address that is being challenged is asked again no more often than this. */
export const CHALLENGE_INTERVAL_MS = 50;

/** A client may send this many times the room's own packet rate, on top of a burst as after a stall. */
export const PACKET_RATE_FACTOR = 4;
export const PACKET_BURST = 256;

export const CHAT_LINES_PER_SECOND = 1;
export const CHAT_BURST = 8;
/** Without these, one player's long lines could fill the others' reliable channel on a thin link. */
export const CHAT_BYTES_PER_SECOND = 128;
export const CHAT_BURST_BYTES = 3072;

/** How often a replay notes the world's hash. */
export const HASH_INTERVAL_MS = 1000;

/** More than any player gives between two snapshots. A bot that passes it has a fault. */
export const MAX_BOT_COMMANDS_PER_TURN = 64;

/** With this many the match pauses, until the back end has taken some. They are all in every checkpoint. */
export const MAX_UNDELIVERED_REPORTS = 1000;
/** Counted in the match's own running time, so it is at least as long on any clock. */
export const COMMAND_ID_KEPT_MS = 600_000;
/** 33 commands a second for all of that time, and half a megabyte of each checkpoint. */
export const MAX_COMMAND_IDS = 20_000;
/** Any more wait for the next tick. */
export const MAX_SERVER_COMMANDS_PER_TICK = 64;
/** Of frames in one part of a world's replay: some minutes of a busy one. */
export const REPLAY_PART_BYTES = 256 * 1024;
