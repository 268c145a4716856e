import { ApiError, type ErrorCode } from '#core/api';

export const isRefusal = (error: unknown, ...codes: ErrorCode[]): boolean =>
  error instanceof ApiError && codes.includes(error.code);

/** Also the answer for a private room, to whoever cannot open it. */
export const roomNotFound = (): ApiError => new ApiError('room_not_found', 'There is no such room.');
export const seatExpired = (): ApiError => new ApiError('seat_expired', 'This seat is no longer held.');
export const hostAway = (): ApiError => new ApiError('unavailable', "This room's host is not answering. Try again.");

/** Names the limit, so that refusals can be counted by it. */
export class LimitError extends ApiError {
  constructor(
    readonly limit: string,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super('rate_limited', message);
  }
}

export const tooManyWorlds = (): ApiError =>
  new LimitError('all_worlds', 'This server has as many worlds as it can keep.');
