/** Even a game with one tick a second keeps its connections alive and its chat prompt. */
export const MIN_PACKETS_PER_SECOND = 4;

/** How long a sent state stays usable as a baseline. Past that round trip, entities that change are sent whole. */
export const HISTORY_MS = 550;

/** A packet that is neither acknowledged nor lost after this long is forgotten. */
export const IN_FLIGHT_MS = 2000;

/** However low a game's budget and however bad the link, a packet has space for its header and some updates. */
export const MIN_PACKET_BYTES = 96;

/** Loss up to this share is taken for noise. Above it the budget shrinks, down to `MIN_BUDGET_SHARE`. */
export const HARMLESS_LOSS = 0.07;
export const MIN_BUDGET_SHARE = 0.35;

/** A queue of up to this long is taken for noise. Above it the budget shrinks, down to `MIN_QUEUE_SHARE`. */
export const HARMLESS_QUEUE_MS = 20;
export const MIN_QUEUE_SHARE = 0.25;

/** How far ahead of the match a client's input may be. A client stops its own clock at half of this. */
export const MAX_INPUT_LEAD_MS = 2000;

/** Unacknowledged changes of input that a client repeats. Past it the oldest go, presses last. */
export const MAX_INPUT_CHANGES = 48;

/** Presses that missed their tick and wait for the next ones. */
export const MAX_LATE_PRESSES = 16;

/** A player whose input stops coming keeps their last one this long, and is then at rest. */
export const INPUT_HOLD_MS = 500;

/** Commands of one player that take effect on one tick. The rest wait for the next. */
export const MAX_COMMANDS_PER_TICK = 16;

/** One command. With a full window before it, it still fits a client's reliable channel. */
export const MAX_COMMAND_BYTES = 96 * 1024;

/** Commands of one player that may wait: in the client while it reconnects, and in the room. */
export const MAX_WAITING_COMMANDS = 1024;

/**
 * Reliable events that are kept for a member until their client has them: a minute of a busy match, which every
 * checkpoint holds too. Past either limit the oldest go, and the client is told of the gap.
 */
export const MAX_BACKLOG_EVENTS = 8192;
export const MAX_BACKLOG_EVENT_BYTES = 256 * 1024;

/** Moving fields that are sent as lines. With slopes and orders for more, the largest entity would not fit a datagram. */
export const MAX_LINE_FIELDS = 64;

/** Unreliable events that may wait for one client's next packet. */
export const MAX_WAITING_EVENTS = 128;

/** Events that may wait for a scene to reach their tick. A client that draws nothing loses the oldest. */
export const MAX_UNDRAWN_EVENTS = 512;

/** The most that a scene guesses beyond what it knows of an entity. */
export const MAX_EXTRAPOLATION_MS = 250;

/** Ticks that prediction may run again for each new one. Up to this lead, every scene is from the newest snapshot. */
export const MAX_REPEATS_PER_TICK = 16;
/** The same between scenes, where only events need it. So a device that draws less often also has less to repeat. */
export const MAX_UNDRAWN_REPEATS_PER_TICK = 1;
