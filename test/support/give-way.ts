// Leaves the CPU to the tests that run on the real clock, whenever they want it.
import { constants, getPriority, setPriority } from 'node:os';

setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
