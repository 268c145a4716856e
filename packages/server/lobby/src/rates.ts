import rateLimit, { normalizeIP } from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { IPV6_PREFIX_BITS, MAX_TRACKED_ADDRESSES, PER_MINUTE } from './limits.js';
import { isRefusal, LimitError } from './refusals.js';

type Rate = keyof typeof PER_MINUTE;
type Limiter = ReturnType<FastifyInstance['createRateLimit']>;

/** Some proxies forward an address with its port, which is new for every connection. */
const WITH_PORT = /^(?:\[(.*)\](?::\d+)?|([\d.]+):\d+)$/;

/** What the limits count an address as. A socket that has already closed has none. */
export const addressKey = (ip = ''): string => normalizeIP(ip.replace(WITH_PORT, '$1$2'), IPV6_PREFIX_BITS);

/** Rate limits: what each address may do in a minute. */
export class Rates {
  private constructor(private readonly limiters: Map<string, Limiter>) {}

  static async on(app: FastifyInstance, enabled: boolean): Promise<Rates> {
    const keyGenerator = (request: FastifyRequest) => addressKey(request.ip);
    await app.register(rateLimit, { global: false, timeWindow: 60_000, keyGenerator });
    const limiters = Object.entries(enabled ? PER_MINUTE : {}).map(([rate, max]) => {
      const options = { max, cache: MAX_TRACKED_ADDRESSES };
      return [rate, app.createRateLimit(options)] as const;
    });
    return new Rates(new Map(limiters));
  }

  async count(rate: Rate, request: FastifyRequest): Promise<void> {
    const use = await this.limiters.get(rate)?.(request);
    if (!use || use.isAllowed || !use.isExceeded) return;
    const message = `Too many ${rate.replace('_', ' ')} from your address. Try again in ${use.ttlInSeconds} s.`;
    throw new LimitError(rate, message, use.ttlInSeconds);
  }

  /** Counts the attempt before it is made, so that many at once gain nothing, and takes it back unless it was wrong. */
  async guess<T>(rate: Rate, request: FastifyRequest, attempt: () => T | Promise<T>): Promise<T> {
    let wrong = false;
    try {
      await this.count(rate, request);
      return await attempt();
    } catch (error) {
      wrong = isRefusal(error, 'room_not_found', 'wrong_password', 'unauthorized');
      throw error;
    } finally {
      if (!wrong) await this.limiters.get(rate)?.(request, { refund: true });
    }
  }
}
