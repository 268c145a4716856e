// What must hold, whatever happens. It sees all that is stored, and all that players and the back end are told.
import { isDeepStrictEqual } from 'node:util';
import { END_REASONS } from '#core/api';
import { holdsStart, isPlayer, isSamePerson, memberWith } from '#core/seats';
import { hashSecret, StoredRecord, supersedes } from '#server/cluster';
import { TIMEOUTS } from './cluster.js';
import { QueueChecker } from './queue-checker.js';

/** A client may notice a break this much later than its room did. */
const NOTICE_MS = 6000;
/** Refusals that need no fault, and no other request of the same person's. */
const ORDINARY = [
  ...['room_full', 'not_joinable', 'room_ended', 'kicked', 'already_seated', 'already_started'],
  ...['forbidden', 'not_found', 'room_not_found', 'no_capacity'],
];

export class Violation extends Error {
  override name = 'Violation';
}

/** `check` names the kind of promise. */
export function demand(holds, check, message) {
  if (!holds) throw new Violation(`${check}: ${message}`);
}

const areDistinct = (values) => new Set(values).size === values.length;

export class Checker {
  readonly tabs = [];
  readonly queues = new QueueChecker();
  hasGoneBack = false;
  /** By id: all that is known of each room. */
  readonly rooms = new Map();

  constructor(private readonly trial) {}

  private get nowMs() {
    return this.trial.cluster.timeline.nowMs;
  }

  /** Of every room, as it is stored now. */
  get records() {
    return [...this.rooms.values()].flatMap(({ record }) => record ?? []);
  }

  room(id) {
    if (!this.rooms.has(id)) this.rooms.set(id, { id, removed: new Set(), kicks: new Set(), deliveries: 0 });
    return this.rooms.get(id);
  }

  /** Each record, as the directory stores it. */
  noteStored(record) {
    const { id, members, end } = record;
    const { error } = StoredRecord.safeParse(record);
    demand(!error, 'unreadable record', `${id} would be taken for damaged: ${error}`);
    const room = this.room(id);
    const before = room.record;
    const players = members.filter(isPlayer);
    const doubled = (what, values) => demand(areDistinct(values), 'doubled seat', `${id} has one ${what} twice`);
    doubled(
      'player number',
      players.map(({ player }) => player),
    );
    doubled(
      'identity',
      members.flatMap(({ identity }) => identity ?? []),
    );
    doubled(
      'name',
      members.map(({ name }) => name),
    );
    doubled(
      'token',
      members.flatMap(({ tokens }) => tokens.map(({ hash }) => hash)),
    );
    demand(players.length <= record.maxPlayers, 'doubled seat', `${id} has ${players.length} players`);

    for (let team = 1; team <= record.teams; team++) {
      const size = players.filter((member) => member.team === team).length;
      demand(size <= record.maxPlayers / record.teams, 'doubled seat', `team ${team} of ${id} has ${size} players`);
    }
    if (record.settings.queue && record.state === 'playing' && before?.state === 'waiting')
      this.queues.noteStarted(record);

    const people = members.filter(({ bot }) => !bot);
    for (const member of people) {
      demand(!room.removed.has(member.id), 'removal', `member ${member.id} is back in ${id}`);
      const isNew = before && member.id > before.lastMemberId;
      const isBanned = isNew && !member.hasKey && before.kicked.some((former) => isSamePerson(member, former));
      demand(!isBanned, 'removal', `member ${member.id} of ${id} had been kicked from it`);
    }
    for (const member of before?.members ?? []) {
      if (!people.some(({ id }) => id === member.id) && !member.bot) room.removed.add(member.id);
    }
    for (const former of record.departed) {
      if (former.reason === 'left' && !before?.departed.some(({ id }) => id === former.id))
        this.judgeQuit(record, former);
    }
    demand(!end?.error, 'crash', `${id}: ${end?.error}`);
    if (record.settings.key) this.trial.backEnd.noteStored(record, before?.state === 'playing');
    room.record = record;
  }

  /** What was stored since is as if it had never been, until a host writes it again. What anyone was told stays. */
  async noteGoneBack(store) {
    this.hasGoneBack = true;
    for (const room of this.rooms.values()) {
      const { record, stage } = (await store.read(room.id)) ?? {};
      room.record = stage === 'claimed' ? undefined : record;
      room.removed.clear();
    }
  }

  /** Only somebody who pressed Leave, gave up a join that made their seat, or went to another world, has quit. */
  private judgeQuit({ id: roomId, settings }, { id }) {
    const tabs = this.tabs.filter(({ seat }) => seat.room.id === roomId && seat.memberId === id);
    const hasMovedOn = ({ person }) => settings.key && person.identity && person.world !== settings.key;
    const isMeant = tabs.length === 0 || tabs.some((tab) => tab.isLeaving || hasMovedOn(tab));
    demand(isMeant, 'lost seat', `${tabs.at(-1)} never asked to leave`);
  }

  noteKick(roomId, memberId) {
    this.room(roomId).kicks.add(memberId);
  }

  /** An HTTP exchange. A change is answered for once it is stored, unless the directory is in trouble. */
  noteAnswer(answer) {
    const { request, status, body } = answer;
    this.queues.noteAnswer(answer);
    demand(status !== 500, 'answers', `${request.url}: ${body}`);
    const [, roomId, verb] = /^\/api\/rooms\/(\w+)\/(\w+)/.exec(request.url) ?? [];
    const { record } = this.rooms.get(roomId) ?? {};
    if (status !== 204 || !record || this.trial.faults.hasTroubled('storage', this.nowMs - NOTICE_MS)) return;
    if (verb === 'leave') {
      const member = memberWith(record, hashSecret(request.headers.authorization.slice('Bearer '.length)));
      demand(!member, 'removal', `member ${member?.id} of ${roomId} is still there after a leave was confirmed`);
    } else if (verb === 'kick') {
      const { memberId } = JSON.parse(request.body);
      const isThere = record.members.some(({ id, bot }) => id === memberId && !bot);
      demand(!isThere, 'removal', `member ${memberId} of ${roomId} is still there after a kick was confirmed`);
    }
  }

  /** Whoever is told how a room ended is told the same. */
  noteEnd(roomId, witness, reason, result) {
    const room = this.room(roomId);
    const scores = result && {
      match: result.match,
      players: result.players.map(({ player, tab, counted }) => ({ player, tab, counted })),
    };
    const first = (room.end ??= { witness, reason, scores });
    const tell = (end) => `${end.witness} has ${end.reason} ${JSON.stringify(end.scores)}`;
    const agrees = reason === first.reason && isDeepStrictEqual(scores, first.scores);
    demand(agrees, 'one result', `of ${roomId}, ${tell(first)}, but ${tell({ witness, reason, scores })}`);
  }

  /** A connection closes only for a cause. */
  judgeClose(tab, reason) {
    const { person, seat, connection } = tab;
    const room = this.room(seat.room.id);
    const wasLongAway = this.nowMs - tab.awaySinceMs > TIMEOUTS.rejoinTimeoutMs - NOTICE_MS;
    // A seat is granted even while the directory is away, and is then only as safe as its host.
    const mayBeUnstored = this.trial.faults.hasTroubled('storage', tab.openedMs - NOTICE_MS, tab.openedMs);
    const hasAskedSince = person.lastAskedMs >= tab.openedMs - NOTICE_MS || person.asking > 0;
    // A tab that was displaced while its link was down finds only that the seat is gone, if the newer tab has left.
    const isOfSeat = (other) => other.seat.room.id === seat.room.id && other.seat.memberId === seat.memberId;
    const isGivenUp = this.tabs.some((other) => isOfSeat(other) && other.isLeaving);
    // The tab that took the seat may have closed again before this one hears of it.
    const wasShared = this.tabs.some((other) => isOfSeat(other) && other.closedMs > tab.openedMs);
    tab.closedMs = this.nowMs;
    const causes = {
      left: tab.isLeaving,
      kicked: room.kicks.has(seat.memberId),
      replaced: hasAskedSince || wasShared || this.tabs.some((other) => other.isOpen && other.person === person),
      'timed-out': wasLongAway || mayBeUnstored || isGivenUp,
      lost: wasLongAway || mayBeUnstored,
      empty: wasLongAway || mayBeUnstored || seat.player === 0 || isGivenUp,
      closed: room.isClosedByOperator || (seat.room.queue && seat.room.state === 'waiting'),
      incompatible: seat.room.game === 'realm' && this.trial.cluster.builds.size > this.trial.cluster.games.size,
      finished: true,
      disconnected: true,
    };
    demand(causes[reason], reason === 'lost' ? 'lost match' : 'lost seat', `${tab} closed as ${reason}, with no cause`);
    // A room that the client can no longer see is lost to it, whatever became of it.
    if (END_REASONS.includes(reason) && reason !== 'lost') this.noteEnd(room.id, `${tab}`, reason, connection.result);
  }

  judgeRefusal(person, error, { startMs, mayBeGone }) {
    // A join that crosses its own leave must wait for the reports of that leave.
    if (error.message.includes('still being saved') && this.nowMs - person.lastGoneMs < NOTICE_MS) return;
    if (ORDINARY.includes(error.code) || this.trial.faults.hasTroubled('service', startMs - NOTICE_MS)) return;
    demand(error.code === 'seat_expired' && mayBeGone, 'refusal', `${person.id} got ${error.code}: ${error.message}`);
  }

  /** Of two requests that overlap, one is left with a seat. */
  requireSurvivor(person, tabs, startMs) {
    const opened = tabs.filter(Boolean);
    const areAllOusted = opened.every(({ connection }) => ['replaced', 'timed-out'].includes(connection.closeReason));
    const isExcused = opened.length === 0 || this.trial.faults.hasTroubled('service', startMs - NOTICE_MS);
    demand(isExcused || !areAllOusted, 'lost seat', `${person.id} asked twice, and was left with neither`);
  }

  /** Each lobby lists each public room that a host runs, once, and no other. One that sleeps counts as running. */
  requireTrueLists() {
    const { liveHosts, liveLobbies } = this.trial.cluster;
    const isRun = ({ id, host, asleepUntilMs }) =>
      asleepUntilMs || liveHosts.some((process) => process.host.id === host && process.manager.runs(id));
    const ids = (rooms) =>
      rooms
        .map(({ id }) => id)
        .sort()
        .join();
    for (const { name, lobby } of liveLobbies) {
      // A host may have told a lobby what it did not live to store.
      const latest = this.records.map((stored) => {
        const heard = lobby.index.get(stored.id);
        return heard && supersedes(heard, stored) ? heard : stored;
      });
      const open = latest.filter((record) => !record.end && !record.settings.private && isRun(record));
      const { rooms } = lobby.listing.publicRooms({ limit: 200 });
      demand(ids(rooms) === ids(open), 'list', `${name} has ${ids(rooms)}, and not ${ids(open)}`);
    }
  }

  /** For when every timeout has had time to pass: seats and connections pair off. */
  requireSeatsMatchTabs() {
    const open = this.tabs.filter(({ isOpen }) => isOpen);
    const hasOwner = ({ id, host: owner, asleepUntilMs }) =>
      this.trial.cluster.liveHosts.some(({ host }) => host.id === owner && (asleepUntilMs || host.rooms.peek(id)));
    for (const tab of open) {
      const { record } = this.room(tab.seat.room.id);
      tab.requireCaughtUp();
      demand(
        record && !record.end && memberWith(record, hashSecret(tab.seat.token)),
        'lost seat',
        `${tab} plays without one`,
      );
    }
    for (const { id, record } of this.rooms.values()) {
      // A room that no host runs is ended in its own time, with all its seats.
      if (!record || record.end || !hasOwner(record)) continue;
      for (const member of record.members.filter(({ bot }) => !bot)) {
        const holders = open.filter(({ seat }) => seat.room.id === id && seat.memberId === member.id);
        const isKept = holdsStart(record) && (member.creator || record.asleepUntilMs);
        demand(holders.length > 0 || isKept, 'orphaned seat', `nobody has member ${member.id} of ${id}`);
        demand(holders.length < 2, 'doubled seat', `${holders.join(' and ')} are both connected`);
      }
    }
  }
}
