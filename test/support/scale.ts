/** Picks a count or a duration: the first in `npm test`, the second in `npm run test:long`. */
export const scaled = <T>(short: T, long: T): T => (process.env.ROOMKEEP_TEST_LONG ? long : short);
