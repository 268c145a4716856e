// Waiting for a match. A client asks again every few seconds, at any lobby, so no lobby's death costs anyone a place.
import { Gauge } from 'prom-client';
import { ApiError, type EntryRequest, type EntryStatus, type Leaderboard, type PageQuery, type Seat } from '#core/api';
import { NEW_STANDING, pointsOf } from '#core/ranking';
import { GROUP_WAIT_MS, memberWith } from '#core/seats';
import { hashSecret, newSecret, ratedIdOf, ratingTableOf, within, type RoomRecord } from '#server/cluster';
import { maxPartyOf } from '../catalog.js';
import * as limits from '../limits.js';
import type { LobbyManager } from '../manager.js';
import { badCursor, ignoring, LimitError } from '../refusals.js';
import type { Caller } from '../seating.js';
import { waiterOf, type Entry } from './entries.js';

interface Waiter {
  readonly entry: Entry;
  /** With the room that has a seat for it, if there is one. */
  wake(room?: RoomRecord): void;
}

const isOver = (): ApiError => new ApiError('seat_expired', 'You are no longer in the queue.');
/** The next request finds out what has become of the entry. */
const unlessCalledOff = ignoring('room_ended', 'room_not_found', 'seat_expired');

export class Queues {
  /** The requests that are waiting at this lobby, by their entry's hash. */
  private readonly waiting = new Map<string, Waiter>();

  constructor(private readonly lobby: LobbyManager) {
    const gauge: Gauge = new Gauge({
      name: 'roomkeep_queue_entries',
      help: 'People who are waiting at this lobby for a match',
      labelNames: ['game', 'queue'],
      registers: [lobby.registry],
      collect: () => {
        for (const { id: game, layout } of lobby.games.values()) {
          for (const { name: queue } of layout.queues) gauge.set({ game, queue }, 0);
        }
        for (const { entry } of this.waiting.values())
          if (entry.queue) gauge.inc({ game: entry.game, queue: entry.queue });
      },
    });
  }

  /** Every record passes here, so a seat is noticed whichever lobby reserved it. */
  noteRoom(room: RoomRecord): void {
    if (this.waiting.size === 0) return;
    if (!room.end && !room.closing)
      for (const { tokens } of room.members) for (const { hash } of tokens) this.waiting.get(hash)?.wake(room);
  }

  async enter({ game, queue, name, options, party }: EntryRequest, caller: Caller): Promise<EntryStatus> {
    const { catalog, clock, randomBytes } = this.lobby;
    const { layout } = catalog.get(game);
    const rules = queue === undefined ? undefined : catalog.queue(game, queue);
    const maxParty = rules ? maxPartyOf(layout, rules) : layout.maxPlayers;
    if (rules && options) throw new ApiError('bad_request', 'options: a queue has its own');
    if (!rules && !party) throw new ApiError('bad_request', 'queue: name one, or give a party to quick join with');
    if (party && party.size > maxParty) throw new ApiError('bad_request', `party.size: at most ${maxParty} here`);

    const secret = newSecret(randomBytes);
    const { identity, guest, address } = caller;
    const entry: Entry = {
      ...{ game, queue, name, identity, guest, address, tokenHash: hashSecret(secret), sinceMs: clock.wallMs() },
      options: rules ? undefined : (await catalog.settings({ game, options })).options,
      party: party && { key: `party:${hashSecret(JSON.stringify([game, queue, party.code]))}`, size: party.size },
      ...(rules ? await this.ratingOf(caller, game, rules.name) : { rating: 0 }),
    };
    const others = othersIn(await this.partyOf(entry), entry);
    const refusal = disagreement(entry, others);
    if (refusal) throw refusal;
    await this.lobby.entries.add(entry);
    return this.statusOf(entry, secret, others.length + 1);
  }

  /** Resolves with a seat as soon as there is one, and otherwise after a few seconds. */
  async wait(secret: string, caller: Caller, gone: Promise<unknown>): Promise<EntryStatus> {
    const { clock, entries, quotas, seating } = this.lobby;
    const tokenHash = hashSecret(secret);
    if (this.waiting.size >= limits.MAX_WAITING_ENTRIES)
      throw new LimitError('all_entries', 'Too many are waiting for a match.');
    const release = quotas.take('entries', caller.address);
    let waiter: Waiter | undefined;
    try {
      const { entry, room: holding } = await this.resume(tokenHash);
      let room = holding;
      let present: number | undefined;
      if (!room) {
        const seated = new Promise<RoomRecord | undefined>((wake) =>
          this.waiting.set(tokenHash, (waiter = { entry, wake })),
        );
        if (!entry.claim) present = await this.keepListed(entry);
        const isUnsure = entry.claim !== undefined || (present ?? 0) < (entry.party?.size ?? 0);
        const holdMs = isUnsure ? limits.ENTRY_SHORT_POLL_MS : limits.ENTRY_POLL_MS;
        room = await within(clock, holdMs, Promise.race([seated, gone.then(() => undefined)]));
      }
      // A closed tab ends the wait. A link that only broke comes back with the secret, and has its place.
      let seat: Seat | undefined;
      if (caller.isGone()) await entries.unlist(entry);
      else if (room) seat = await seating.rejoin(room.id, secret, caller).catch(unlessCalledOff);
      return { ...this.statusOf(entry, secret, present), seat };
    } finally {
      release();
      if (this.waiting.get(tokenHash) === waiter) this.waiting.delete(tokenHash);
    }
  }

  /** A party's quick join in one request, for a client that does not ask again. */
  async gather(request: EntryRequest, caller: Caller, gone: Promise<unknown>): Promise<Seat> {
    const { entry } = await this.enter(request, caller);
    for (;;) {
      const { seat, waitedMs } = await this.wait(entry, caller, gone);
      if (seat) return seat;
      if (!caller.isGone() && waitedMs < limits.MATCHMAKING_TIMEOUT_MS) continue;
      await this.cancel(entry);
      throw new ApiError('party_incomplete', 'The rest of the party did not come in time.');
    }
  }

  /** It also gives up a seat that the entry has just been given. */
  async cancel(secret: string): Promise<void> {
    const { entries, seating } = this.lobby;
    const entry = await entries.read(hashSecret(secret));
    if (!entry || entry.refusal) return;
    if (!(await entries.end(entry, isOver()))) return this.cancel(secret);
    this.waiting.get(entry.tokenHash)?.wake();
    if (entry.claim?.roomId) await seating.ask(entry.claim.roomId, secret, { type: 'leave' }).catch(unlessCalledOff);
  }

  async leaderboard(
    game: string,
    queue: string,
    { limit, cursor = '0' }: Omit<PageQuery, 'game'>,
  ): Promise<Leaderboard> {
    this.lobby.catalog.queue(game, queue);
    if (!/^\d{1,9}$/.test(cursor)) throw badCursor();
    const rows = await this.lobby.directory.store.bestRated(ratingTableOf(game, queue), Number(cursor), limit + 1);
    return {
      players: rows
        .slice(0, limit)
        .flatMap((row) => (row ? { name: row.name, rating: pointsOf(row), matches: row.matches } : [])),
      next: rows.length > limit ? `${Number(cursor) + limit}` : null,
    };
  }

  private async ratingOf(caller: Caller, game: string, queue: string): Promise<Pick<Entry, 'rating' | 'standing'>> {
    const { directory, hookRunner } = this.lobby;
    const rating = await hookRunner.rating({ identity: caller.identity, game, queue });
    if (rating !== undefined) return { rating };
    const id = ratedIdOf(caller);
    const { skill, certainty } = (id && (await directory.store.rating(ratingTableOf(game, queue), id))) || NEW_STANDING;
    return { rating: pointsOf({ skill, certainty }), standing: { skill, certainty } };
  }

  /** The entry, and the room that holds a seat for it. One whose match came to nothing waits again, in its old place. */
  private async resume(tokenHash: string): Promise<{ entry: Entry; room?: RoomRecord }> {
    const { clock, locator } = this.lobby;
    const entry = await this.lobby.entries.read(tokenHash);
    if (!entry) throw isOver();
    if (entry.refusal) throw new ApiError(entry.refusal.code, entry.refusal.message);
    if (!entry.claim) return { entry };

    const { atMs, roomId } = entry.claim;
    const room = roomId === undefined ? undefined : await locator.current(roomId, 'operator').catch(unlessCalledOff);
    const member = room && memberWith(room, tokenHash);
    if (room && member && !room.end && !room.closing) return { entry, room };
    const ageMs = (room?.end?.atMs ?? clock.wallMs()) - atMs;
    if (!room?.end && !room?.lastMemberId && ageMs < limits.ENTRY_CLAIM_MS) return { entry };
    const hasStarted = room !== undefined && room.gate?.waitsFor !== 'everyone';
    const wasAbsent = member?.entered === false && ageMs >= GROUP_WAIT_MS;
    if (hasStarted || wasAbsent) throw isOver();
    const released = await this.lobby.entries.change(entry, { claim: undefined });
    return released ? { entry: released } : this.resume(tokenHash);
  }

  /** Resolves to how many of its party are there. */
  private async keepListed(entry: Entry): Promise<number | undefined> {
    await this.lobby.entries.list(entry);
    this.lobby.passes.keepRunning(entry);
    if (!entry.party) return undefined;
    const { size } = entry.party;
    const party = await this.partyOf(entry);
    const place = party.findIndex(({ tokenHash }) => tokenHash === entry.tokenHash);
    // Friends who entered at the same moment did not see each other then.
    const refusal = disagreement(entry, othersIn(party.slice(0, Math.max(place, 0)), entry));
    const isLate = party.length < size && this.lobby.clock.wallMs() - entry.sinceMs >= limits.PARTY_WAIT_MS;
    if (!refusal && !isLate) return party.length;
    await this.lobby.entries.unlist(entry);
    throw refusal ?? new ApiError('party_incomplete', `Only ${party.length} of the party's ${size} are here.`);
  }

  private async partyOf({ party }: Entry): Promise<Entry[]> {
    return party ? this.lobby.entries.listed(party.key) : [];
  }

  private statusOf({ sinceMs, party }: Entry, secret: string, present = party?.size ?? 0): EntryStatus {
    const waitedMs = Math.max(0, this.lobby.clock.wallMs() - sinceMs);
    return { entry: secret, waitedMs, party: party && { size: party.size, present: Math.min(present, party.size) } };
  }
}

const othersIn = (party: Entry[], entry: Entry): Entry[] =>
  party.filter((other) => waiterOf(other) !== waiterOf(entry));

/** Why an entry cannot be in the party of those who came before it. */
function disagreement({ party, options }: Entry, [first, ...rest]: Entry[]): ApiError | undefined {
  if (!party || !first) return undefined;
  if (first.party!.size !== party.size)
    return new ApiError('bad_request', `party.size: the others said ${first.party!.size}`);
  if (JSON.stringify(first.options) !== JSON.stringify(options))
    return new ApiError('bad_request', 'options: the others of the party chose differently');
  if (1 + rest.length >= party.size) return new ApiError('room_full', 'That party is complete.');
}
