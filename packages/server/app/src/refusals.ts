import type { FastifyError } from 'fastify';
import { ApiError, internalError } from '#core/api';
import { MissingBuildError } from '#server/builds';
import { DirectoryError, HostUnreachableError, NotOwnerError } from '#server/cluster';
import { ValueError } from '#core/sim';
import { MAX_BODY_BYTES } from './limits.js';

/** What a client is told of an error. */
export function toRefusal(error: unknown, maxBodyBytes = MAX_BODY_BYTES): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof ValueError) return new ApiError('bad_request', error.message);
  if (error instanceof MissingBuildError) return new ApiError('build_not_found', `${error.message}.`);
  if (error instanceof DirectoryError) return new ApiError('unavailable', 'The list of rooms is away. Try again.');
  if (error instanceof HostUnreachableError || error instanceof NotOwnerError) {
    return new ApiError('unavailable', 'A host is not answering. Try again.');
  }

  const { validation, validationContext, statusCode = 500, code, message } = Object(error) as FastifyError;
  if (validation) {
    const [{ instancePath, message }] = validation;
    return new ApiError(
      'bad_request',
      `${instancePath.slice(1).replaceAll('/', '.') || validationContext}: ${message}`,
    );
  }
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return new ApiError('too_large', `A body may be at most ${maxBodyBytes} bytes.`);
  }
  if (statusCode < 500 && (code?.startsWith('FST_ERR_') || code === 'ECONNRESET')) {
    return new ApiError('bad_request', message);
  }
  return internalError(error);
}

/** For what Node refuses before there is a request. */
export function toConnectionRefusal({ code }: { code: string }): ApiError {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
    return new ApiError('request_timeout', 'The request took too long to arrive.');
  if (code === 'HPE_HEADER_OVERFLOW') return new ApiError('too_large', "The request's headers are too large.");
  return new ApiError('bad_request', 'This is not valid HTTP.');
}
