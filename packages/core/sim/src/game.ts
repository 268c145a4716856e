// `roomkeep/game`: all that a game's rules import.
export { defineGame, defineSchema, predicted } from './define.js';
export { angle, array, entityRef, fixed, flag, int, list, playerRef, press, text } from './fields.js';
export { initially, moving, NO_ENTITY, NO_PLAYER, notInResult, ownerOnly, serverOnly } from './fields.js';
export type { Cells, Entity, Field, Fields, Player, Tag } from './fields.js';
export { acos, asin, atan, atan2, cos, exp, hypot, log, pow, sin, tan } from './maths.js';
export type { Audience, Command, Game, Init, Rules, Schema, System, Values, View, WorldOf } from './types.js';
