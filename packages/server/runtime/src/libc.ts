// The calls of the C library that Node does not offer. The layouts and numbers used with them are those of 64-bit Linux.
// koffi stays at version 2: since 3.1 it leaks its memory maps in every thread that ends.
import koffi from 'koffi';

interface Sockets {
  socket(family: number, type: number, protocol: number): number;
  setsockopt(descriptor: number, level: number, option: number, value: Int32Array, bytes: number): number;
  bind(descriptor: number, address: Uint8Array, bytes: number): number;
  close(descriptor: number): number;
  inet_pton(family: number, text: string, address: Uint8Array): number;
  recvmmsg(descriptor: number, messages: bigint, count: number, flags: number, timeout: null): number;
  sendmmsg(descriptor: number, messages: bigint, count: number, flags: number): number;
}

interface Allocator {
  mallopt(parameter: number, value: number): number;
  readonly malloc_trim: { async(keptBytes: number, done: () => void): void };
}

const library = process.platform === 'linux' && ['x64', 'arm64'].includes(process.arch) ? koffi.load(null) : undefined;

/** Undefined on any other system. */
export const sockets: Sockets | undefined = library && {
  socket: library.func('int socket(int, int, int)'),
  setsockopt: library.func('int setsockopt(int, int, int, void *, uint32_t)'),
  bind: library.func('int bind(int, void *, uint32_t)'),
  close: library.func('int close(int)'),
  inet_pton: library.func('int inet_pton(int, const char *, void *)'),
  recvmmsg: library.func('int recvmmsg(int, uintptr_t, uint32_t, int, void *)'),
  sendmmsg: library.func('int sendmmsg(int, uintptr_t, uint32_t, int)'),
};

const CLOCK_THREAD_CPUTIME_ID = 3;
const clockGetTime = library?.func('int clock_gettime(int, void *)');
/** A `struct timespec`, of whose two 64-bit fields only the low halves matter. */
const timespec = new Uint32Array(4);

/** For how long the calling thread has run. Undefined on any other system. */
export const threadCpuMs: (() => number) | undefined =
  clockGetTime &&
  ((): number => {
    clockGetTime(CLOCK_THREAD_CPUTIME_ID, timespec);
    return timespec[0] * 1000 + timespec[2] / 1e6;
  });

/** Undefined without glibc: musl has neither call, and no need of them. */
export function loadAllocator(): Allocator | undefined {
  try {
    return (
      library && {
        mallopt: library.func('int mallopt(int, int)'),
        malloc_trim: library.func('int malloc_trim(size_t)'),
      }
    );
  } catch {
    return undefined;
  }
}
