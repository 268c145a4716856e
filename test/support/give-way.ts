// Gives the tests on the real clock more of the CPU. Giving way further would leave these to finish alone, on one core.
import { getPriority, setPriority } from 'node:os';

const NICENESS = 3;

setPriority(Math.max(getPriority(), NICENESS));
