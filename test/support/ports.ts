import { randomInt } from 'node:crypto';

const PORTS = 200;
const RANGES_PER_WORKER = 27;
const WORKERS = 4;
/** Above a server's default range. All of them end below the ports that the kernel hands out. */
const FIRST_PORT = 10_000;

const worker = Number(process.env.VITEST_POOL_ID ?? 0) % WORKERS;
let taken = randomInt(RANGES_PER_WORKER);

/** UDP ports that no test in another process uses. */
export function someUdpPorts(count = PORTS) {
  const first = FIRST_PORT + (worker * RANGES_PER_WORKER + (taken++ % RANGES_PER_WORKER)) * PORTS;
  return { first, last: first + count - 1 };
}
