// Requests whose source address is not their client's. Left unnoticed, all players would share one address's limits.
import { readFileSync } from 'node:fs';
import { BlockList, isIPv6 } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';

export const NAMED_RANGES = {
  loopback: ['127.0.0.0/8', '::1'],
  // Kubernetes clusters and VPNs take addresses from 100.64.0.0/10, which the internet does not route either.
  private: ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'],
};

const familyOf = (address: string) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** A test of whether an address is in any of these ranges. */
export function addressList(ranges: readonly string[]): (address?: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address, bits = isIPv6(address) ? 128 : 32] = range.split('/');
    list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (address = '') => list.check(address, familyOf(address));
}

const PROXY_HEADERS = ['x-forwarded-for', 'forwarded', 'x-real-ip', 'x-forwarded-host', 'x-forwarded-proto', 'via'];

const isPrivate = addressList([...NAMED_RANGES.loopback, ...NAMED_RANGES.private]);
const isProxied = ({ headers }: FastifyRequest): boolean => PROXY_HEADERS.some((name) => name in headers);

/** The routers in the text of Linux's /proc/net/route. It writes an address in hex, with its last byte first. */
export function routersIn(table: string): string[] {
  const routers = Array.from(table.matchAll(/^\S+\s+0{8}\s+([\dA-F]{8})\s/gm), ([, hex]) => Buffer.from(hex, 'hex'));
  return routers.map((bytes) => bytes.reverse().join('.'));
}

function ownRouters(): string[] {
  try {
    return routersIn(readFileSync('/proc/net/route', 'utf8'));
  } catch {
    return [];
  }
}

export class RequestSources {
  /** Rootless Docker and Docker Desktop pass on every connection to a published port from the container's router. */
  private readonly isRouter: (address?: string) => boolean;

  constructor(routers = ownRouters()) {
    this.isRouter = addressList(routers);
  }

  /** Whether it came from the private network itself, and not through something that stands at its edge. */
  isInside(request: FastifyRequest): boolean {
    const { remoteAddress } = request.socket;
    return isPrivate(remoteAddress) && !isProxied(request) && !this.isRouter(remoteAddress);
  }

  /** Warns once of each way in which players' addresses are being hidden. */
  warnOfSharedAddress(app: FastifyInstance, trustProxy: readonly string[], log: Logger): void {
    const isTrusted = addressList(trustProxy);
    const warned = new Set<string>();
    const warn = (kind: string, message: string): void => {
      if (!warned.has(kind)) log.warn(`${message} All players who come that way share one address's limits.`);
      warned.add(kind);
    };
    app.addHook('onRequest', (request, _reply, done) => {
      const { remoteAddress } = request.socket;
      const from = remoteAddress?.replace(/^::ffff:/, '');
      if (!isProxied(request)) {
        // The machine's own user comes from the router too, under any Docker.
        if (this.isRouter(remoteAddress) && !/^(localhost|127\.[\d.]+|\[::1\])$/.test(request.hostname)) {
          warn(
            'router',
            `Requests come from ${from}, this network's router, as under Docker Desktop or rootless Docker.`,
          );
        }
      } else if (isPrivate(remoteAddress) && !isTrusted(remoteAddress)) {
        warn('proxy', `A proxy at ${from} is not named in --trust-proxy (ROOMKEEP_TRUST_PROXY).`);
      }
      done();
    });
  }
}
