// What Roomkeep asks of Realm's back end.
import { createHash } from 'node:crypto';
import { ApiError, type Hooks } from 'roomkeep/server';
import type { Inventories } from './inventories.js';

/** There is one world, and an identity has one seat in a room, so nobody can carry the same bag in two places. */
export const WORLD_KEY = 'valley';

export function realmHooks(inventories: Inventories): Hooks {
  function inTheValley({ key }: { key?: string }): boolean {
    if (key !== WORLD_KEY) throw new ApiError('forbidden', `Realm has one world. Its name is "${WORLD_KEY}".`);
    return true;
  }
  return {
    // An account is a random secret, in a cookie or as a bearer token. A studio has its own sign-in here.
    authenticate({ token, headers }) {
      const secret = token ?? /\brealm=([\w-]+)/.exec(headers.cookie ?? '')?.[1];
      return secret ? { identity: createHash('sha256').update(secret).digest('hex') } : undefined;
    },
    allowCreate: inTheValley,
    allowJoin: inTheValley,
    loadPlayer: ({ identity }) => inventories.bagOf(identity!),
    onReport: (report) => inventories.record(report),
  };
}
