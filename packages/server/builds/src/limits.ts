/** 64 bits: no two builds that one server keeps will share it, and it is short enough to read out. */
export const HASH_DIGITS = 16;
/** After the first few, a compiler's errors are mostly consequences. */
export const MAX_REPORTED_ERRORS = 5;
/** Each is about half a megabyte with a renderer in it. The least recently used is linked again when asked for. */
export const MAX_CACHED_BROWSER_MODULES = 16;
/** They are listed for every game on the lobby's first screen. */
export const MAX_ABOUT_CHARACTERS = 1000;
/** Several times what a match's thread is allowed for the same work, since a server that starts may be short of CPU. */
export const MAX_TOP_LEVEL_MS = 15_000;
/** A thread that runs JavaScript answers in a few milliseconds. One that is inside a native call never does. */
export const RUNNING_STACK_TIMEOUT_MS = 1000;
