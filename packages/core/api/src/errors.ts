/** Every code that the API answers with, and its HTTP status. */
export const ERROR_STATUS = {
  bad_request: 400,
  unauthorized: 401,
  /** The token belongs to no present seat: it timed out, or its player left. */
  seat_expired: 401,
  forbidden: 403,
  password_required: 403,
  wrong_password: 403,
  kicked: 403,
  no_spectators: 403,
  not_found: 404,
  unknown_game: 404,
  unknown_queue: 404,
  room_not_found: 404,
  replay_not_found: 404,
  build_not_found: 404,
  request_timeout: 408,
  room_full: 409,
  /** The rules take no new players now. */
  not_joinable: 409,
  already_seated: 409,
  already_started: 409,
  not_started: 409,
  /** The rest of the party did not come in time. */
  party_incomplete: 409,
  room_not_ended: 409,
  room_ended: 410,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  no_capacity: 503,
  /** A host or the directory did not answer. Trying again may work. */
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A refusal, with a message that can be shown to a player. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get status(): number {
    return ERROR_STATUS[this.code];
  }

  toJSON(): ErrorBody {
    return { error: { code: this.code, message: this.message } };
  }
}

export interface ErrorBody {
  error: { code: ErrorCode; message: string };
}

export const notFound = (): ApiError => new ApiError('not_found', 'There is nothing at this address.');

/** Also the answer for a private room, to whoever cannot open it. */
export const roomNotFound = (): ApiError => new ApiError('room_not_found', 'There is no such room.');

/** For an error that nobody expected. The client is told nothing of it. */
export const internalError = (cause: unknown): ApiError =>
  new ApiError('internal', 'Something went wrong on the server.', { cause });
