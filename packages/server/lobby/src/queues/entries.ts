// Entries as lobbies share them. Each is a value in the directory, which every change compares and sets, so that two
// lobbies cannot both match it. While somebody is waiting on it, a copy is also on its queue's list.
import type { OptionValues } from '#core/sim';
import type { ApiError, ErrorBody } from '#core/api';
import type { Joiner } from '#core/seats';
import type { Directory } from '#server/cluster';
import { ENTRY_LIFE_MS, ENTRY_LISTED_MS } from '../limits.js';

/** One person who waits for a seat. The hash of its secret names it, and the secret becomes the seat's token. */
export interface Entry extends Pick<Joiner, 'name' | 'identity' | 'guest' | 'tokenHash' | 'standing'> {
  readonly game: string;
  /** Undefined for a party's quick join. */
  readonly queue?: string;
  readonly options?: OptionValues;
  readonly party?: { readonly key: string; readonly size: number };
  readonly rating: number;
  readonly sinceMs: number;
  /** As the limits count it. */
  readonly address: string | undefined;
  /** A lobby is seating it, or has. */
  readonly claim?: { readonly atMs: number; readonly roomId?: string };
  /** It is over, and its owner is told this. */
  readonly refusal?: ErrorBody['error'];
}

export type QueueName = Pick<Entry, 'game' | 'queue'>;

export const listOf = ({ game, queue }: QueueName): string => `queue:${JSON.stringify([game, queue])}`;

/** Of the entries on one list that share this, only the newest counts. A party would put a guest's two tabs in one match. */
export const waiterOf = ({ identity, guest, queue, party, tokenHash }: Entry): string =>
  JSON.stringify(identity !== undefined ? [identity] : guest && queue && party ? [guest, party.key] : tokenHash);

const keyOf = (tokenHash: string): string => `entry:${tokenHash}`;

export class Entries {
  constructor(private readonly directory: Directory) {}

  async add(entry: Entry): Promise<void> {
    await this.directory.store.compareAndSet(keyOf(entry.tokenHash), undefined, JSON.stringify(entry), ENTRY_LIFE_MS);
  }

  async read(tokenHash: string): Promise<Entry | undefined> {
    const text = await this.directory.store.get(keyOf(tokenHash));
    return text === undefined ? undefined : (JSON.parse(text) as Entry);
  }

  /** Resolves to the changed entry, or to undefined if somebody else changed it first. */
  async change(entry: Entry, changes: Partial<Entry>): Promise<Entry | undefined> {
    const text = JSON.stringify({ ...entry, ...changes });
    const held = await this.directory.store.compareAndSet(
      keyOf(entry.tokenHash),
      JSON.stringify(entry),
      text,
      ENTRY_LIFE_MS,
    );
    return held === text ? (JSON.parse(text) as Entry) : undefined;
  }

  /** Its owner is told this when they next ask. Resolves to false if somebody else changed it first. */
  async end(entry: Entry, why: ApiError): Promise<boolean> {
    const ended = await this.change(entry, { refusal: why.toJSON().error });
    await this.unlist(entry);
    return !!ended;
  }

  /** It drops off by itself unless this is called again in time. */
  async list(entry: Entry): Promise<void> {
    await this.setListed(entry, JSON.stringify(entry));
  }

  async unlist(entry: Entry): Promise<void> {
    await this.setListed(entry, undefined);
  }

  /** Oldest first. `list` is a queue's, or a party's key. */
  async listed(list: string): Promise<Entry[]> {
    const texts = await this.directory.store.fields(list);
    return texts.map((text) => JSON.parse(text) as Entry).sort((a, b) => a.sinceMs - b.sinceMs);
  }

  private setListed(entry: Entry, text: string | undefined): Promise<unknown> {
    const lists = [listOf(entry), entry.party?.key ?? []].flat();
    return Promise.all(
      lists.map((list) => this.directory.store.setField(list, entry.tokenHash, text, ENTRY_LISTED_MS)),
    );
  }
}
