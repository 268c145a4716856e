// What `roomkeep/client` exports on every platform. Each entry point adds its own `connect`.
export type * from '#core/api';
// Not through `#core/api`, which would bring zod into every browser's bundle.
export { MAX_KEY_LENGTH, MAX_PASSWORD_LENGTH, MAX_PLAYER_NAME_LENGTH, MAX_ROOM_NAME_LENGTH } from '#core/api/limits';
export type {
  Bot,
  BotContext,
  ChatLine,
  CloseReason,
  PlayerControls,
  GameCommand,
  GameEvent,
  Input,
  LinkOptions,
  Phase,
  Playing,
  RosterEntry,
  Scene,
  SessionEvents,
  SessionStats,
  Sight,
  State,
  Status,
} from '#core/session';
export { playWithBot } from '#core/session';
export type { MatchResult, Value } from '#core/sim';
export { MAX_CHAT_LENGTH } from '#core/wire';
export { type Admin, connectAdmin } from './admin.js';
export type { Connection } from './connection.js';
export { LobbyError, type LobbyOptions } from './http.js';
export type {
  Abortable,
  Access,
  EnterOptions,
  JoinOptions,
  Lobby,
  QueueOptions,
  QuickJoinOptions,
  StoredSeat,
} from './lobby.js';
export type { QueueStatus, WaitOptions } from './queue.js';
export type * from './view.js';
