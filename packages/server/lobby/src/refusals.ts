import { ApiError, type ErrorCode } from '#core/api';

/** These are of one caller: asking again would not change them, and another caller may not get them. */
export const PERSONAL_REFUSALS = ['forbidden', 'unauthorized', 'rate_limited'] as const;

export const isRefusal = (error: unknown, ...codes: ErrorCode[]): boolean =>
  error instanceof ApiError && codes.includes(error.code);

/** For `catch`: these refusals become undefined. */
export const ignoring =
  (...codes: ErrorCode[]) =>
  (error: unknown): undefined => {
    if (!isRefusal(error, ...codes)) throw error;
  };

export const badCursor = (): ApiError => new ApiError('bad_request', 'cursor: must be the `next` of an earlier page');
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
