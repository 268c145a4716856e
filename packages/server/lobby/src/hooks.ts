import type { OptionValues } from '#core/sim';
import type { IncomingHttpHeaders } from 'node:http';
import { ApiError, type Room } from '#core/api';
import { within, type Clock } from '#server/cluster';
import { HOOK_TIMEOUT_MS } from './limits.js';

type Answer<T> = T | Promise<T>;

export interface SignedInPlayer {
  /** Other players are never shown it. It holds one seat in a room. A guest has none. */
  readonly identity?: string;
}

export interface AuthRequest {
  /** The bearer token; for one of a party, their `auth`. */
  readonly token: string | undefined;
  /** Empty for one of a party, who must not pass as whoever sent the request. */
  readonly headers: IncomingHttpHeaders;
  readonly address: string;
}

export interface CreateAttempt extends SignedInPlayer {
  readonly cause: 'create' | 'quick-join' | 'play-again' | 'queue';
  readonly game: string;
  readonly name: string;
  readonly key?: string;
  readonly private: boolean;
  readonly options: OptionValues;
}

export interface JoinAttempt extends SignedInPlayer {
  readonly room: Room;
  /** The room's, if it has one. */
  readonly key?: string;
  readonly name: string;
  readonly spectator: boolean;
}

export interface LoadRequest extends SignedInPlayer {
  readonly room: Room;
}

export interface RatingRequest {
  readonly identity?: string;
  readonly game: string;
  readonly queue: string;
}

/** Each refuses by answering nothing or false, or in its own words by throwing an `ApiError`. */
export interface LobbyHooks {
  authenticate?(request: AuthRequest): Answer<SignedInPlayer | false | undefined>;
  allowCreate?(attempt: CreateAttempt): Answer<boolean>;
  allowJoin?(attempt: JoinAttempt): Answer<boolean>;
  /** Answers the player's `arrival`. It is called only once every earlier report about them has been taken. */
  loadPlayer?(request: LoadRequest): Answer<object | undefined>;
  /** In place of the built-in ratings, in points such as Elo's. */
  rating?(request: RatingRequest): Answer<number>;
}

/** Calls a studio's hooks, each within a deadline. No seat is held meanwhile, so a slow hook keeps nobody else out. */
export class HookRunner {
  constructor(
    private readonly hooks: LobbyHooks,
    private readonly clock: Clock,
  ) {}

  async authenticate(request: AuthRequest): Promise<SignedInPlayer> {
    if (!this.hooks.authenticate) return {};
    const player = await inTime(this.clock, this.hooks.authenticate(request));
    if (!player) throw new ApiError('unauthorized', 'Sign in to play here.');
    if (typeof player !== 'object' || !['string', 'undefined'].includes(typeof player.identity)) {
      throw new TypeError('authenticate must answer with an object whose identity, if it has one, is a string');
    }
    return { identity: player.identity };
  }

  /** Undefined if there is no such hook. */
  async rating(request: RatingRequest): Promise<number | undefined> {
    if (!this.hooks.rating) return undefined;
    const rating = await inTime(this.clock, this.hooks.rating(request));
    if (!Number.isFinite(rating)) throw new TypeError(`rating must answer with a number, not ${String(rating)}`);
    return rating;
  }

  loadPlayer(request: LoadRequest): Promise<object | undefined> {
    return inTime(this.clock, this.hooks.loadPlayer?.(request));
  }

  async checkCreate(attempt: CreateAttempt): Promise<void> {
    if (!this.hooks.allowCreate || (await inTime(this.clock, this.hooks.allowCreate(attempt)))) return;
    throw new ApiError('forbidden', 'You may not create this room.');
  }

  async checkJoin(attempt: JoinAttempt): Promise<void> {
    if (!this.hooks.allowJoin || (await inTime(this.clock, this.hooks.allowJoin(attempt)))) return;
    throw new ApiError('forbidden', 'You may not join this room.');
  }
}

/** A hook's answer, or a refusal once it has taken too long. */
export async function inTime<T>(clock: Clock, answer: Answer<T>): Promise<T> {
  const answered = await within(clock, HOOK_TIMEOUT_MS, Promise.all([answer]));
  if (!answered) throw new ApiError('unavailable', "The game's back end took too long to answer.");
  return answered[0];
}
