import { lookup } from 'node:dns/promises';
import type { ManagerOptions } from './types.js';

/** Resolves to the code of the system's error, if there was one. */
type TryBind = (address: string, port: number) => Promise<string | undefined>;

const EVERY_ADDRESS = '::';
const EVERY_IPV4_ADDRESS = '0.0.0.0';

/** The UDP ports that rooms may have. They are handed out in rotation, so that a port rests for as long as it can. */
export class Ports {
  readonly count: number;
  private readonly first: number;
  private readonly bind: string | undefined;
  private readonly taken = new Set<number>();
  private address: string | undefined;
  private next = 0;

  constructor({ udpPorts, bind }: Pick<ManagerOptions, 'udpPorts' | 'bind'>) {
    this.first = udpPorts.first;
    this.count = udpPorts.last - udpPorts.first + 1;
    this.bind = bind;
  }

  get inUse(): number {
    return this.taken.size;
  }

  /** Binds the next port that neither a room nor another program has. Undefined if there is none. */
  async take(tryBind: TryBind): Promise<number | undefined> {
    this.address ??= this.bind ? (await lookup(this.bind)).address : EVERY_ADDRESS;
    const from = this.next;
    for (let step = 0; step < this.count; step++) {
      const offset = (from + step) % this.count;
      const port = this.first + offset;
      if (this.taken.has(port)) continue;
      this.taken.add(port);
      this.next = offset + 1;
      let bound = false;
      try {
        bound = await this.try(tryBind, this.address, port);
      } finally {
        if (!bound) this.release(port);
      }
      if (bound) return port;
    }
    return undefined;
  }

  release(port: number): void {
    this.taken.delete(port);
  }

  private async try(tryBind: TryBind, address: string, port: number): Promise<boolean> {
    const failure = await tryBind(address, port);
    if (failure === undefined) return true;
    if (failure === 'EADDRINUSE' || failure === 'EACCES') return false;
    if (failure === 'EAFNOSUPPORT' && address === EVERY_ADDRESS) {
      this.address = EVERY_IPV4_ADDRESS;
      return this.try(tryBind, EVERY_IPV4_ADDRESS, port);
    }
    throw new Error(`Cannot bind UDP port ${port} on ${address}: ${failure}`);
  }
}
