/** Each costs as much to send to as a player who sees everything. */
export const MAX_SPECTATORS = 32;
/** Kicks and departures are part of a room's record, which is written on every change. */
export const MAX_REMEMBERED_KICKS = 64;
export const MAX_REMEMBERED_DEPARTURES = 64;
/** One identity's joins that overlap. A further one displaces the oldest that has not connected. */
export const MAX_TOKENS_PER_MEMBER = 4;

/** Players get this long to find a match that has moved or lost its host, however short the rejoin timeout. */
export const MIN_RETURN_MS = 5000;
/** How long the first of a group waits for the others: time to read a result and decide to play again. */
export const GROUP_WAIT_MS = 15_000;
/** How long a rematch keeps seats for its group, who may also come after its start. */
export const INVITATION_MS = 60_000;
/** A room that holds its start keeps its creator's seat, and its link, this long: time to go and invite friends. */
export const HELD_ROOM_MS = 600_000;
/** A held room with nobody connected, or an empty world, gives up its thread after this long. A page's reload is quicker. */
export const SLEEP_AFTER_MS = 5000;
/** From when everyone is ready. Long enough to take it back. */
export const COUNTDOWN_MS = 3000;
/** A quick-joined room waits this long for people before it takes bots. */
export const BOT_FILL_MS = 3000;
/** Leavers whose reports are undelivered. A match pauses before it has made this many reports. */
export const MAX_LEAVERS = 1024;
