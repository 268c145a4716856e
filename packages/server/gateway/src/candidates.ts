import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { LRUCache } from 'lru-cache';
import { MAX_CACHED_NAMES, MAX_CANDIDATES, NAME_CACHE_MS } from './limits.js';

/** How a client's request came to this machine. */
export interface Ingress {
  /** The name or address that the client asked for. */
  readonly hostname: string;
  /** Of the socket that it came in on. Behind NAT, Docker or a proxy, the client cannot reach this. */
  readonly localAddress: string;
  readonly proxied: boolean;
}

export interface CandidateOptions {
  readonly publicHost: string | undefined;
  /** This machine's address on its network, if the gateway listens there. */
  readonly networkAddress: string | undefined;
  readonly resolve?: (name: string) => Promise<string[]>;
}

const isLoopback = (address: string): boolean => address.startsWith('127.') || address === '::1';
const bare = (address: string): string => address.replace(/^\[|\]$|^::ffff:(?=\d+\.)|%.*/g, '');
const resolveName = async (name: string) => (await lookup(name, { all: true })).map(({ address }) => address);

/** Chooses the addresses that an answer gives for the gateway. They are numeric, since Firefox resolves no name. */
export class Candidates {
  private readonly names = new LRUCache<string, Promise<string[]>>({ max: MAX_CACHED_NAMES, ttl: NAME_CACHE_MS });
  private resolving = false;

  constructor(private readonly options: CandidateOptions) {}

  async addresses(ingress: Ingress | undefined): Promise<string[]> {
    const { publicHost, networkAddress } = this.options;
    let found = publicHost ? await this.resolve(publicHost) : ingress ? await this.reachedAt(ingress) : [];
    // Firefox pairs no address of its own with loopback.
    if (networkAddress && isIP(networkAddress) && found.length > 0 && found.every(isLoopback))
      found = [...found, networkAddress];
    return [...new Set(found)].slice(0, MAX_CANDIDATES);
  }

  private async reachedAt({ hostname, localAddress, proxied }: Ingress): Promise<string[]> {
    const [name, local] = [bare(hostname).toLowerCase(), bare(localAddress)];
    if (isIP(name)) return [name];
    if (name === 'localhost') return ['127.0.0.1'];
    if (isLoopback(local) && !proxied) return [local];
    // The client chose this name, and a slow lookup holds one of Node's four threads for files. So one runs at a time.
    const resolved = this.resolving && !this.names.has(name) ? [] : await this.resolve(name);
    // A machine's own name often leads to loopback on the machine itself.
    const outward = resolved.filter((address) => !isLoopback(address));
    return outward.length > 0 ? outward : [local];
  }

  private resolve(name: string): Promise<string[]> {
    if (isIP(name)) return Promise.resolve([name]);
    let addresses = this.names.get(name);
    if (!addresses) {
      this.resolving = true;
      addresses = (this.options.resolve ?? resolveName)(name)
        .catch(() => [])
        .finally(() => (this.resolving = false));
      this.names.set(name, addresses);
    }
    return addresses;
  }
}
