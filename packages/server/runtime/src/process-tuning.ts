// The settings of the whole process that threads full of matches need.
import { setFlagsFromString } from 'node:v8';
import koffi from 'koffi';
import { loadAllocator } from './libc.js';
import { SYSTEM_ALLOCATION_BYTES } from './limits.js';

const allocator = loadAllocator();

const M_TRIM_THRESHOLD = -1;
const M_MMAP_THRESHOLD = -3;
const HEAP_SIZE_FLAGS = ['max-old-space-size', 'max-semi-space-size', 'max-heap-size'];

/** Call it before the first thread starts. */
export function tuneProcess(): void {
  // Left alone, glibc raises these to the largest block ever freed, and keeps the memory of threads that have ended.
  allocator?.mallopt(M_MMAP_THRESHOLD, SYSTEM_ALLOCATION_BYTES);
  allocator?.mallopt(M_TRIM_THRESHOLD, 2 * SYSTEM_ALLOCATION_BYTES);

  // These flags, as from NODE_OPTIONS, would override each thread's own limits. The main thread has its heap already.
  for (const flag of HEAP_SIZE_FLAGS) setFlagsFromString(`--${flag}=0`);

  // Windows wakes a sleeping thread only every 15.6 ms, unless its process asks for better.
  if (process.platform === 'win32') koffi.load('winmm.dll').func('uint32_t __stdcall timeBeginPeriod(uint32_t)')(1);
}

/** It takes milliseconds, so it is done off the main thread. */
export function returnFreeMemory(): void {
  allocator?.malloc_trim.async(0, () => {});
}
