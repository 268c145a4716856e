// A UDP socket that no event loop knows of. The main thread opens and closes it, so a thread that dies leaks none.
import { isIPv6 } from 'node:net';
import { getSystemErrorName } from 'node:util';
import koffi from 'koffi';
import { sockets } from './libc.js';
import { SOCKET_BUFFER_BYTES } from './limits.js';

const SOCK_DGRAM = 2;
const SOCK_NONBLOCK = 0o4000;
const SOCK_CLOEXEC = 0o2000000;
const SOL_SOCKET = 1;
const SO_SNDBUF = 7;
const SO_RCVBUF = 8;
/** `sockaddr_in` and `sockaddr_in6`. Both begin with the family and the port. */
const IPV4 = { family: 2, bytes: 16, hostAt: 4 };
const IPV6 = { family: 10, bytes: 28, hostAt: 8 };

/** A link-local address names its interface, which is left to `node:dgram`. */
export const canOpenBareSocket = (address: string): boolean => sockets !== undefined && !address.includes('%');

/** Returns the socket's descriptor, or the code of the system's error. */
export function openBareSocket(address: string, port: number): number | string {
  const { socket, setsockopt, bind, inet_pton } = sockets!;
  const { family, bytes, hostAt } = isIPv6(address) ? IPV6 : IPV4;
  const name = Buffer.alloc(bytes);
  name.writeUInt16LE(family);
  name.writeUInt16BE(port, 2);
  if (inet_pton(family, address, name.subarray(hostAt)) !== 1) return 'EINVAL';

  const descriptor = socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0) return lastError();
  const size = Int32Array.of(SOCKET_BUFFER_BYTES);
  for (const option of [SO_RCVBUF, SO_SNDBUF]) setsockopt(descriptor, SOL_SOCKET, option, size, size.byteLength);
  if (bind(descriptor, name, bytes) === 0) return descriptor;
  const error = lastError();
  closeBareSocket(descriptor);
  return error;
}

export function closeBareSocket(descriptor: number): void {
  sockets!.close(descriptor);
}

const lastError = (): string => getSystemErrorName(-koffi.errno());
