// `roomkeep/game`: all that a game's rules import.
export { defineGame, defineSchema, predicted } from './define.js';
export { angle, array, entityRef, fixed, flag, int, list, playerRef, press, record, teamRef, text } from './fields.js';
export { initially, moving, notInResult, ownerOnly, predictedByAll, serverOnly, teamOnly } from './fields.js';
export { NO_ENTITY, NO_PLAYER, NO_TEAM } from './fields.js';
export type { Cells, Entity, Field, Fields, Player, Tag, Team } from './fields.js';
export { acos, asin, atan, atan2, cos, exp, hypot, log, pow, sin, tan } from './maths.js';
export type {
  Attachment,
  Audience,
  Command,
  Game,
  Init,
  OldState,
  Rules,
  Schema,
  ServerCommand,
  System,
  Values,
  View,
  WorldOf,
} from './types.js';
