/** An editor's save is several changes: a write, a rename, and often a formatter's second write. */
export const DEBOUNCE_MS = 60;
/** A folder that has gone, as it may on another branch, cannot be watched. */
export const MISSING_FOLDER_POLL_MS = 250;
/** Lines shown on each side of a mistake. */
export const EXCERPT_LINES = 2;
export const MAX_EXCERPT_COLUMNS = 160;
/** A longer message would push its own line out of sight. */
export const MAX_MESSAGE_CHARACTERS = 4000;
/** Each is a whole client, on the thread that also serves the page. */
export const MAX_BOTS_PER_ROOM = 32;
/** How soon a page finds the command again after a restart. */
export const RECONNECT_MS = 500;
/** After the first few, a compiler's errors are mostly consequences. */
export const MAX_TYPE_ERRORS = 5;
