// Each worker has ports of its own, outside those that Linux hands out. So nothing takes one between its choice and
// its use, or while its server is down.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Four for the tests of real parts, one for the simulated ones, and one that has yet to exit. */
const WORKERS = 6;
/** They start above a server's default range. */
const UDP = { first: 10_000, rangesPerWorker: 18, portsPerRange: 200 };
/** No room has these numbers, since a server's WebRTC takes the UDP port with the number of its TCP port. */
const TCP = { first: 61_000, portsPerWorker: 730 };

/** Holds a port for as long as the process lives. Vitest's own numbers do not serve: two workers can have the same. */
async function claimWorkerNumber() {
  for (let number = 0; number < WORKERS; number++) {
    const claim = createServer().listen(TCP.first + WORKERS * TCP.portsPerWorker + number, '127.0.0.1');
    if (await once(claim.unref(), 'listening').catch(() => false)) return number;
  }
  // Another run of the tests is under way.
  return randomInt(WORKERS);
}

const worker = await claimWorkerNumber();
let udpRangesTaken = randomInt(UDP.rangesPerWorker);
let tcpPortsTaken = randomInt(TCP.portsPerWorker);

export function someUdpPorts(count = UDP.portsPerRange) {
  const range = worker * UDP.rangesPerWorker + (udpRangesTaken++ % UDP.rangesPerWorker);
  const first = UDP.first + range * UDP.portsPerRange;
  return { first, last: first + count - 1 };
}

export async function freeTcpPort(): Promise<number> {
  const port = TCP.first + worker * TCP.portsPerWorker + (tcpPortsTaken++ % TCP.portsPerWorker);
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
  } catch (error) {
    if (error.code === 'EADDRINUSE') return freeTcpPort();
    throw error;
  }
  await once(probe.close(), 'close');
  return port;
}
