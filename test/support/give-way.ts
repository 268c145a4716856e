// Leaves the CPU to the tests that run on the real clock, whenever they want it.
import { getPriority, setPriority } from 'node:os';

const NICENESS = 2;

setPriority(Math.max(getPriority(), NICENESS));
