import { navigate } from '../shell/router.js';

const part = encodeURIComponent;

/** A party's code comes after the #, which keeps it out of proxies' logs. */
export const queuePath = (game: string, queue: string, partyCode?: string): string =>
  `/queue/${part(game)}/${part(queue)}${partyCode ? `#${partyCode}` : ''}`;

export const leaderboardPath = (game: string, queue: string): string => `/leaderboards/${part(game)}/${part(queue)}`;

/** Goes to a queue's page and enters at once. Someone who comes by a link is asked first. */
export const enterQueue = (path: string): void => navigate(path, { state: { search: {} } });
