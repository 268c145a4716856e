// Making matches. Of the lobbies at which people wait for a queue, one at a time reads its list and seats them.
import { Counter, Histogram } from 'prom-client';
import { ApiError } from '#core/api';
import { findMatches, type Entrant, type Pairing } from '#core/ranking';
import { OPERATOR, type Joiner } from '#core/seats';
import { resolveOptions, teamCountOf, type QueueLayout } from '#core/sim';
import { DirectoryError, newSecret, ratedIdOf, repeat, type RoomRecord } from '#server/cluster';
import * as limits from '../limits.js';
import type { LobbyManager } from '../manager.js';
import { isRefusal, PERSONAL_REFUSALS } from '../refusals.js';
import type { Caller } from '../seating.js';
import { listOf, waiterOf, type Entry, type QueueName } from './entries.js';

interface Party extends Entrant {
  readonly entries: readonly Entry[];
}

const WAIT_BUCKET_SECONDS = [1, 2, 5, 10, 20, 30, 60, 120, 300];

const isPersonal = (error: unknown): error is ApiError => isRefusal(error, ...PERSONAL_REFUSALS);

export class QueuePasses {
  private readonly id: string;
  private readonly running = new Map<string, { wantedUntilMs: number; stop(): void }>();
  /** The entries that this lobby is seating. */
  private readonly busy = new Set<string>();
  private seatings = 0;
  private readonly matches: Counter;
  private readonly waits: Histogram;

  constructor(private readonly lobby: LobbyManager) {
    const registers = [lobby.registry];
    this.id = newSecret(lobby.randomBytes);
    this.matches = new Counter({
      name: 'roomkeep_queue_matches_total',
      help: 'Matches that queues made',
      labelNames: ['game', 'queue', 'bots'],
      registers,
    });
    this.waits = new Histogram({
      name: 'roomkeep_queue_wait_seconds',
      help: 'How long people waited until they were matched',
      labelNames: ['game', 'queue'],
      buckets: WAIT_BUCKET_SECONDS,
      registers,
    });
    for (const { id: game, layout } of lobby.games.values()) {
      for (const { name: queue } of layout.queues) {
        this.waits.zero({ game, queue });
        for (const bots of ['no', 'yes']) this.matches.inc({ game, queue, bots }, 0);
      }
    }
  }

  /** This lobby takes its turn at the queue for as long as the entry stays listed. */
  keepRunning({ game, queue }: QueueName): void {
    const { clock } = this.lobby;
    const list = listOf({ game, queue });
    const stop =
      this.running.get(list)?.stop ??
      repeat(clock, limits.QUEUE_PASS_MS, () => this.pass({ game, queue }).catch(this.failed));
    this.running.set(list, { wantedUntilMs: clock.nowMs() + limits.ENTRY_LISTED_MS, stop });
  }

  stop(): void {
    for (const { stop } of this.running.values()) stop();
  }

  private async pass(name: QueueName): Promise<void> {
    const { catalog, clock, directory } = this.lobby;
    const list = listOf(name);
    const run = this.running.get(list)!;
    if (clock.nowMs() > run.wantedUntilMs) {
      this.running.delete(list);
      return run.stop();
    }
    // The turn only saves work. Two lobbies that both think they have it still cannot claim the same entry.
    const key = `turn:${list}`;
    const holder = await directory.store.get(key);
    if ((holder ?? this.id) !== this.id) return;
    if ((await directory.store.compareAndSet(key, holder, this.id, limits.QUEUE_TURN_MS)) !== this.id) return;

    const listed = (await this.lobby.entries.listed(list)).filter(({ tokenHash }) => !this.busy.has(tokenHash));
    const parties = wholeParties(this.dropSuperseded(listed));
    if (name.queue === undefined) {
      for (const { entries } of parties) this.seat(entries, (claimed) => this.quickJoin(claimed));
      return;
    }
    const { layout } = catalog.get(name.game);
    const queue = catalog.queue(name.game, name.queue);
    const shape = { ...queue, teams: teamCountOf(layout, resolveOptions(layout, queue.options)) };
    for (const pairing of findMatches(parties, shape, clock.wallMs())) {
      this.seat(
        pairing.entrants.flatMap(({ entries }) => entries),
        (claimed) => this.openRoom(queue, pairing, claimed),
      );
    }
  }

  /** A person waits once: their newest entry ends the others. */
  private dropSuperseded(oldestFirst: Entry[]): Entry[] {
    const newest = new Map(oldestFirst.map((entry) => [waiterOf(entry), entry]));
    return oldestFirst.filter((entry) => {
      if (newest.get(waiterOf(entry)) === entry) return true;
      const why = new ApiError('already_seated', 'You have joined this queue somewhere else.');
      this.lobby.entries.end(entry, why).catch(this.failed);
      return false;
    });
  }

  /** Claims the entries and has them seated, without holding up the pass. If that fails, they wait on. */
  private seat(entries: readonly Entry[], work: (claimed: Entry[]) => Promise<boolean>): void {
    if (this.seatings >= limits.MAX_QUEUE_SEATINGS) return;
    const attempt = async (): Promise<void> => {
      const claimed = await this.claim(entries, { atMs: this.lobby.clock.wallMs() });
      let isSeated = false;
      try {
        isSeated = claimed.length === entries.length && (await work(claimed));
      } finally {
        // An entry that was cancelled or matched elsewhere leaves the list too.
        const gone = isSeated ? entries : without(entries, claimed);
        await Promise.all(gone.map((entry) => this.lobby.entries.unlist(entry)));
        if (!isSeated) await this.claim(claimed, undefined);
      }
    };
    this.seatings++;
    for (const { tokenHash } of entries) this.busy.add(tokenHash);
    void attempt()
      .catch(this.failed)
      .finally(() => {
        this.seatings--;
        for (const { tokenHash } of entries) this.busy.delete(tokenHash);
      });
  }

  /** Resolves to those that nobody else had changed. */
  private async claim(entries: readonly Entry[], claim: Entry['claim']): Promise<Entry[]> {
    const changed = await Promise.all(entries.map((entry) => this.lobby.entries.change(entry, { claim })));
    return changed.filter((entry) => entry !== undefined);
  }

  /** The room counts against the address of whoever has waited longest. */
  private async openRoom(
    queue: QueueLayout,
    { entrants, teams, bots }: Pairing<Party>,
    entries: Entry[],
  ): Promise<boolean> {
    const { catalog, clock, locator, seating } = this.lobby;
    const [first] = entries;
    const { game } = first;
    const rated = queue.rated && bots === 0;
    const chosen = await catalog.settings({ game, options: queue.options });
    const settings = { ...chosen, reservedOnly: true, queue: { name: queue.name, rated } };
    const gate = { waitsFor: 'everyone', sinceMs: 0, people: entries.length } as const;
    const room = await this.unlessRefused([first], seating.open({ cause: 'queue', settings, gate }, callerOf(first)));
    if (!room) return false;

    const teamOf = entrants.flatMap((party, index) => party.entries.map(() => teams[index]));
    const joiners = entries.map((entry, index) => ({
      ...joinerOf(entry),
      team: teamOf[index],
      standing: rated ? entry.standing : undefined,
    }));
    let isSeated = false;
    try {
      const screened = await Promise.all(
        entries.map((entry, index) => this.unlessRefused([entry], this.screen(room, joiners[index]))),
      );
      if (!screened.every((joiner) => joiner !== undefined)) return false;
      // Naming the room fences a lobby that stalled for so long that the entries have been matched again.
      const named = await this.claim(entries, { atMs: clock.wallMs(), roomId: room.id });
      if (named.length < entries.length) return false;
      const join = { party: screened, bots, reserved: true };
      isSeated = !!(await this.unlessRefused([named[0]], seating.admit(room, join, callerOf(first))));
    } finally {
      if (!isSeated) await locator.send(room, { type: 'close', by: OPERATOR });
    }
    if (!isSeated) return false;
    this.matches.inc({ game, queue: queue.name, bots: bots > 0 ? 'yes' : 'no' });
    for (const { sinceMs } of entries)
      this.waits.observe({ game, queue: queue.name }, (clock.wallMs() - sinceMs) / 1000);
    return true;
  }

  /** Whoever a hook fails for must leave the queue, or those matched with them would never play. */
  private async screen(room: RoomRecord, joiner: Joiner): Promise<Joiner> {
    try {
      return (await this.lobby.seating.screen(room, { party: [joiner], reserved: true })).party[0];
    } catch (err) {
      if (isPersonal(err)) throw err;
      this.lobby.log.warn({ err }, 'A hook failed for somebody in a queue');
      throw new ApiError('forbidden', "The game's back end could not let you in just now. Try again in a moment.");
    }
  }

  private async quickJoin(entries: Entry[]): Promise<boolean> {
    const { clock, locator, matchmaker } = this.lobby;
    const seated = matchmaker.quickJoin(entries[0], entries.map(joinerOf), callerOf(entries[0]));
    const answer = await this.unlessRefused(entries, seated);
    if (!answer) return false;
    const named = await this.claim(entries, { atMs: clock.wallMs(), roomId: answer.room.id });
    await Promise.all(
      without(entries, named).map(({ tokenHash: by }) => locator.send(answer.room, { type: 'leave', by })),
    );
    return true;
  }

  /** A refusal that is theirs ends those entries, so that it cannot hold up the others for ever. */
  private async unlessRefused<T>(entries: readonly Entry[], work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!isPersonal(error)) throw error;
      await Promise.all(entries.map((entry) => this.lobby.entries.end(entry, error)));
      return undefined;
    }
  }

  private readonly failed = (err: unknown): void => {
    const isTransient = err instanceof DirectoryError || err instanceof ApiError;
    this.lobby.log[isTransient ? 'debug' : 'error']({ err }, 'A queue could not make a match, and will try again');
  };
}

const without = (entries: readonly Entry[], others: readonly Entry[]): Entry[] =>
  entries.filter(({ tokenHash }) => !others.some((other) => other.tokenHash === tokenHash));

const joinerOf = ({ name, identity, guest, tokenHash }: Entry): Joiner => ({ name, identity, guest, tokenHash });

const callerOf = ({ identity, address }: Entry): Caller => ({ identity, address, isGone: () => false });

/** Each person who has no party is one of their own. Those who disagree about a party are not seated together. */
function wholeParties(oldestFirst: readonly Entry[]): Party[] {
  const byKey = new Map<string, Entry[]>();
  for (const entry of oldestFirst) {
    const key = entry.party ? JSON.stringify([entry.party, entry.options]) : entry.tokenHash;
    byKey.set(key, [...(byKey.get(key) ?? []), entry]);
  }
  return [...byKey.values()].flatMap((all) => {
    const size = all[0].party?.size ?? 1;
    const entries = all.slice(0, size);
    if (entries.length < size) return [];
    const rating = entries.reduce((sum, entry) => sum + entry.rating, 0) / size;
    return {
      entries,
      size,
      rating,
      sinceMs: entries[size - 1].sinceMs,
      people: entries.flatMap((entry) => ratedIdOf(entry) ?? []),
    };
  });
}
