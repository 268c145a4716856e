// Left alone, glibc keeps the memory of threads that have ended, and a host grows for as long as rooms come and go.
import { loadAllocator } from './libc.js';
import { SYSTEM_ALLOCATION_BYTES } from './limits.js';

const allocator = loadAllocator();

const M_TRIM_THRESHOLD = -1;
const M_MMAP_THRESHOLD = -3;

/** These thresholds would otherwise rise to the size of the largest block that was ever freed. */
export function fixAllocatorThresholds(): void {
  allocator?.mallopt(M_MMAP_THRESHOLD, SYSTEM_ALLOCATION_BYTES);
  allocator?.mallopt(M_TRIM_THRESHOLD, 2 * SYSTEM_ALLOCATION_BYTES);
}

/** It takes milliseconds, so it is done off the main thread. */
export function returnFreeMemory(): void {
  allocator?.malloc_trim.async(0, () => {});
}
