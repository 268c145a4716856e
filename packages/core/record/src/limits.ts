/** A player keeps a save this often, so a seek runs at most this much of the match again. */
export const SECONDS_BETWEEN_SAVES = 5;
/** In a long match the saves are spread wider, to bound their memory. */
export const MAX_KEPT_SAVES = 200;
/** A rollback goes back a deploy or two. Each build that is remembered adds its name to every checkpoint. */
export const MAX_FORMER_BUILDS = 8;
