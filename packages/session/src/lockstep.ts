// A module of its own, so that a bundler can split it off: most games never load it.
export { LockstepClient } from '#lockstep';
