/** A host that dies while it appends leaves one torn chunk. A file with more than this many is not searched further. */
export const MAX_TORN_CHUNKS = 256;
/** A player keeps a save this often, so a seek runs at most this much of the match again. */
export const SECONDS_BETWEEN_SAVES = 5;
/** In a long match the saves are spread wider, to bound their memory. */
export const MAX_KEPT_SAVES = 200;
/** An error's text is cut to this, since rules can throw a string of any length. */
export const MAX_ERROR_BYTES = 2_000;
