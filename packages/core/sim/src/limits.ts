/** An entity's components are the bits of one 32-bit mask. */
export const MAX_COMPONENTS = 32;
/** Entities are numbered in 16 bits, and 0 is no entity. */
export const MAX_ENTITIES = 65_535;
/** Players are numbered in 8 bits, and 0 is no player. */
export const MAX_PLAYERS = 255;
/** An entity with every component must fit one datagram, with room to spare for its slopes and the header. */
export const MAX_ENTITY_BITS = 3_000;
/** Every packet from a client repeats its unacknowledged inputs. */
export const MAX_INPUT_FIELDS = 32;
/** Timers are no finer than a millisecond. */
export const MAX_TICK_RATE = 1_000;
/** Less would hardly carry the headers; more is beyond a full datagram on every tick at the highest rate. */
export const MIN_BYTES_PER_SECOND = 1_000;
export const MAX_BYTES_PER_SECOND = 10_000_000;
/** The history of what moves is kept and saved with the world. */
export const MAX_REWIND_MS = 1_000;
export const MAX_LOCKSTEP_DELAY_MS = 5_000;
/** Cells of an array, bytes of a text, items of a list: a grid of 512 by 512. */
export const MAX_LENGTH = 262_144;
/** The cells of `match` and of every player's row together, each of which takes 12 bytes of memory. */
export const MAX_CELLS = 2_097_152;
/** Events of one tick. A game that emits more is in a runaway loop, and that is a fault. */
export const MAX_EVENTS_PER_TICK = 65_536;
/**
 * A longer array or text, such as a map, is left out of the result. A result must fit a goodbye, and is in every
 * listing of its room.
 */
export const MAX_RESULT_LENGTH = 256;
/** Reports of one tick. Each is stored and delivered on its own, so more are a runaway loop too. */
export const MAX_REPORTS_PER_TICK = 4_096;
/** It must fit a column of a scoreboard on a phone. */
export const MAX_TEAM_NAME_LENGTH = 32;
/** Nobody waits longer than an hour in a queue. */
export const MAX_BOTS_AFTER_MS = 3_600_000;
/** A room's options are in every listing of it, and in every welcome. */
export const MAX_OPTION_BYTES = 1_024;
/** An attachment is saved with every checkpoint, on the match's thread, and each checkpoint is sent to the store. */
export const MAX_ATTACHMENT_BYTES = 4 * 2 ** 20;
