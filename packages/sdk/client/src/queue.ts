import type { EntryRequest, EntryStatus, Seat } from '#core/api';
import { ENTRY } from './answers.js';
import { LobbyError, type Http } from './http.js';
import { ENTRY_RETRY_MS } from './limits.js';
import type { Environment } from './platform.js';
import { isFinal } from './refusals.js';
import { unlessAborted } from './waiting.js';

export type QueueStatus = Omit<EntryStatus, 'seat'>;

export interface WaitOptions {
  /** Ends the entry. The call rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called at once, and then every few seconds. */
  onStatus?: (status: QueueStatus) => void;
  /** A status's `entry`, to go on waiting in that place: after a reload, or a match that was called off. */
  entry?: string;
}

/** Keeps an entry waiting, at whichever lobby answers, until it has a seat. */
export async function waitForSeat(
  environment: Environment,
  http: Http,
  request: EntryRequest,
  { signal, onStatus, entry }: WaitOptions,
): Promise<Seat> {
  const cancel = (bearer: string) => http.post('api/entries/cancel', { bearer, keepalive: true }).catch(() => {});
  const enter = () => http.postAsPlayer<EntryStatus>('api/entries', request, ENTRY);
  if (!entry) {
    const status = await unlessAborted(signal, enter, (late) => cancel(late.entry));
    entry = status.entry;
    onStatus?.(status);
  }

  const bearer = entry;
  const pause = () => new Promise<undefined>((resolve) => environment.after(ENTRY_RETRY_MS, () => resolve(undefined)));
  const ask = () =>
    http.post<EntryStatus>('api/entries/wait', { bearer }, ENTRY).catch((error: unknown) => {
      if (isFinal(error) || !(error instanceof LobbyError)) throw error;
      return pause();
    });
  try {
    for (;;) {
      const answer = await unlessAborted(signal, ask, () => {});
      if (!answer) continue;
      const { seat, ...status } = answer;
      onStatus?.(status);
      if (seat) return seat;
    }
  } catch (error) {
    void cancel(bearer);
    throw error;
  }
}
