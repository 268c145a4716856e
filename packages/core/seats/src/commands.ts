// The seat rules: every verb of a room, as one pure function. A host and `TestRoom` both run it.
import { ApiError } from '#core/api';
import { Deadlines, type SeatTimeouts } from './deadlines.js';
import { COUNTDOWN_MS } from './limits.js';
import { addBot, kicked, moveToTeam, removeMember, seatParty, type JoinCommand } from './members.js';
import { holderOf, isPlayer, mayStart, memberWith } from './state.js';
import type { Draft, FormerMember, Member, RemovalReason, RoomState } from './state.js';

/** Stands in `by` for the operator. No hash looks like it. */
export const OPERATOR = 'operator';

/** What somebody with a seat or the creator's key can ask of a room. */
export type RoomVerb =
  | { readonly type: 'rejoin' | 'leave' | 'cancel' | 'start' | 'close' }
  | { readonly type: 'kick'; readonly memberId: number }
  | { readonly type: 'addBot'; readonly team?: number }
  | { readonly type: 'setTeam'; readonly team: number; readonly memberId?: number }
  | { readonly type: 'setReady'; readonly ready: boolean };

export type RoomCommand =
  | JoinCommand
  /** `by` is the hash of a seat's token or of the creator's key, or `OPERATOR`. */
  | (RoomVerb & { readonly by: string })
  /** From the match: all the tokens that have a connection. */
  | { readonly type: 'presence'; readonly tokenHashes: readonly string[] }
  | { readonly type: 'started' }
  /** The rules called `w.kick`. `bot` tells a leaver from the bot that has taken over their id since. */
  | { readonly type: 'ruleKick'; readonly memberId: number; readonly bot: boolean }
  | { readonly type: 'joinable'; readonly joinable: boolean }
  | { readonly type: 'lastRow'; readonly memberId: number; readonly row: FormerMember['row'] }
  /** The world cannot take this member with the arrival that they have. A new join loads a new one. */
  | { readonly type: 'cannotJoin'; readonly memberId: number }
  /** From a lobby: they are taking what they brought to another room. */
  | { readonly type: 'displace'; readonly memberId: number }
  /** From the host. `arrived`: the tick of their join is stored. `settled`: every report about these leavers is delivered. */
  | { readonly type: 'arrived' | 'settled'; readonly memberIds: readonly number[] }
  /** From the host. `resume`: a match has just been set up for the room. `wait`: a deadline has come. */
  | { readonly type: 'resume' | 'wait' };

/** All that a match is told of its room. It is always told the whole, so it cannot miss a change. */
export interface Lineup extends Pick<RoomState, 'members' | 'closing'>, Required<Pick<RoomState, 'leavers'>> {
  readonly start: 'held' | 'allowed' | 'made';
  /** The time left, while there is a countdown. */
  readonly countdownMs?: number;
  /** Whether a bot plays for whoever has dropped. */
  readonly takeOver: boolean;
  /** The ids of those who have gone, and whose rows are wanted. */
  readonly rowsWanted: readonly number[];
  /** Why each person whom this command removed has gone, by id. One who has a newer seat is not in it. */
  readonly removed: Readonly<Record<number, RemovalReason>>;
}

export interface CommandOutcome<Room extends RoomState> {
  readonly room: Room;
  readonly lineup: Lineup;
  /** The hashes of the tokens that are to be given a ticket, in the party's order. */
  readonly admitted: readonly string[];
  /** When `wait` is next due. */
  readonly nextDeadlineMs: number;
  /** Nobody needs its match for now. */
  readonly shouldSleep: boolean;
}

export const roomEnded = (): ApiError => new ApiError('room_ended', 'This room has ended.');

/** A refusal is an `ApiError`. `before` is never changed. */
export function applyCommand<Room extends RoomState>(
  before: Room,
  command: RoomCommand,
  nowMs: number,
  timeouts: SeatTimeouts,
): CommandOutcome<Room> {
  const isRequest = 'by' in command || command.type === 'join';
  if (before.state === 'ended' || (before.closing && isRequest && command.type !== 'close')) throw roomEnded();
  const room = structuredClone(before) as Room & Draft<RoomState>;
  const deadlines = new Deadlines(room, timeouts, nowMs);
  const admitted = carryOut(room, command, deadlines, nowMs) ?? [];
  const shouldSleep = deadlines.apply() && admitted.length === 0;
  return {
    room,
    lineup: lineupOf(room, before, command, nowMs),
    admitted,
    nextDeadlineMs: deadlines.nextMs,
    shouldSleep,
  };
}

/** Returns the hashes of the tokens that it admits. */
function carryOut(room: Draft<RoomState>, command: RoomCommand, deadlines: Deadlines, nowMs: number): string[] | void {
  switch (command.type) {
    case 'join':
      seatParty(room, command, nowMs);
      return command.party.map(({ tokenHash }) => tokenHash);
    case 'rejoin':
      deadlines.renew(requireMember(room, command.by).tokens.at(-1)!);
      return [command.by];
    case 'leave':
      return giveUpToken(room, command.by);
    case 'cancel':
      return cancelJoin(room, command.by);
    case 'start':
      requireCreator(room, command.by);
      room.gate = undefined;
      return;
    case 'close':
      requireCreator(room, command.by);
      room.closing ??= 'closed';
      return;
    case 'kick':
      requireCreator(room, command.by);
      return removeMember(room, memberById(room, command.memberId), 'kicked');
    case 'addBot':
      requireCreator(room, command.by);
      requireWaiting(room);
      return addBot(room, command.team);
    case 'setTeam': {
      const { by, memberId, team } = command;
      const member = memberId === undefined ? requireMember(room, by) : memberById(room, memberId);
      if (member !== holderOf(room, by) || room.settings.reservedOnly) requireCreator(room, by);
      requireWaiting(room);
      return moveToTeam(room, member, team);
    }
    case 'setReady': {
      const member = requireMember(room, command.by);
      if (!isPlayer(member)) throw new ApiError('bad_request', 'Only players mark themselves ready.');
      requireWaiting(room);
      member.ready = command.ready;
      return;
    }
    case 'presence':
      return notePresence(room, new Set(command.tokenHashes), nowMs);
    case 'started':
      room.state = 'playing';
      room.gate = undefined;
      return;
    case 'ruleKick': {
      const member = room.members.find(({ id, bot }) => id === command.memberId && bot === command.bot);
      return member && removeMember(room, member, 'kicked');
    }
    case 'joinable':
      room.joinable = command.joinable;
      return;
    case 'lastRow':
      for (const former of room.departed) if (former.id === command.memberId) former.row = command.row;
      return;
    case 'displace':
    case 'cannotJoin': {
      const member = room.members.find(({ id, bot }) => id === command.memberId && !bot);
      return member && removeMember(room, member, 'left');
    }
    case 'arrived':
      for (const member of room.members) {
        if (member.arrival && command.memberIds.includes(member.id))
          Object.assign(member, { arrival: undefined, arrived: true });
      }
      return;
    case 'settled':
      room.leavers = room.leavers?.filter(({ id }) => !command.memberIds.includes(id));
      return;
    case 'resume':
      return restartClocks(room, nowMs);
    case 'wait':
      return;
  }
}

/** The member whose token this is, or the refusal that says why it is nobody's. */
export function requireMember<Room extends RoomState>(room: Room, tokenHash: string): Room['members'][number] {
  if (room.state === 'ended') throw roomEnded();
  const member = holderOf(room, tokenHash);
  if (member) return member;
  if (room.kicked.some((former) => former.tokenHash === tokenHash)) throw kicked();
  throw new ApiError('seat_expired', 'Your seat in this room is no longer held.');
}

function requireCreator(room: RoomState, by: string): void {
  if (by === OPERATOR || by === room.creatorKeyHash || holderOf(room, by)?.creator) return;
  throw new ApiError('forbidden', "Only the room's creator may do that.");
}

function requireWaiting({ state }: RoomState): void {
  if (state !== 'waiting') throw new ApiError('already_started', 'The match has already started.');
}

function memberById({ members }: Draft<RoomState>, memberId: number): Draft<Member> {
  const member = members.find(({ id }) => id === memberId);
  if (!member) throw new ApiError('not_found', 'That player is not in this room.');
  return member;
}

/** A leave takes back only its own token, so it cannot undo another join of the same identity. */
function giveUpToken(room: Draft<RoomState>, tokenHash: string): void {
  const member = memberWith(room, tokenHash);
  if (!member) return void requireMember(room, tokenHash);
  member.tokens = member.tokens.filter(({ hash }) => hash !== tokenHash);
  if (member.tokens.length === 0) removeMember(room, member, 'left', tokenHash);
}

/** A join that is given up frees only a seat that it made. One that it has taken over is held, as after a drop. */
function cancelJoin(room: Draft<RoomState>, tokenHash: string): void {
  const token = memberWith(room, tokenHash)?.tokens.find(({ hash }) => hash === tokenHash);
  if (!token?.inherited) giveUpToken(room, tokenHash);
}

function notePresence({ members }: Draft<RoomState>, connected: ReadonlySet<string>, nowMs: number): void {
  for (const member of members) {
    const newest = member.tokens.findLastIndex(({ hash }) => connected.has(hash));
    member.entered ||= newest >= 0;
    const replaced = member.tokens.splice(0, newest);
    if (replaced.some(({ used }) => used)) member.tokens[0].inherited = true;
    member.tokens = member.tokens.map((token) => {
      const { hash, inherited } = token;
      return connected.has(hash) ? { hash, used: true, inherited } : { awaySinceMs: nowMs, ...token };
    });
  }
}

/** Deadlines start again: they were on another host's clock, and nobody could reconnect while the room had no match. */
function restartClocks(room: Draft<RoomState>, nowMs: number): void {
  room.hostedSinceMs = nowMs;
  room.emptySinceMs = room.shortSinceMs = undefined;
  if (room.gate && 'sinceMs' in room.gate) room.gate.sinceMs = nowMs;
  for (const member of room.members) {
    member.tokens = member.tokens.map(({ hash, used, inherited }) => ({ hash, used, inherited, awaySinceMs: nowMs }));
  }
}

function lineupOf(room: RoomState, before: RoomState, command: RoomCommand, nowMs: number): Lineup {
  const { members, closing, gate } = room;
  const remaining = new Map(members.map(({ id, bot }) => [id, bot]));
  const reasonFor = ({ id }: Member): RemovalReason => {
    if ((command.type === 'kick' || command.type === 'ruleKick') && command.memberId === id) return 'kicked';
    return ['leave', 'cancel', 'join'].includes(command.type) ? 'left' : 'timed-out';
  };
  const displacedId = command.type === 'displace' && command.memberId;
  const gone = before.members.filter(({ id, bot }) => remaining.get(id) !== bot && id !== displacedId);
  return {
    members,
    leavers: room.leavers ?? [],
    closing,
    start: room.state === 'playing' ? 'made' : mayStart(room) ? 'allowed' : 'held',
    countdownMs: gate?.waitsFor === 'countdown' ? gate.sinceMs + COUNTDOWN_MS - nowMs : undefined,
    takeOver: !!room.bots?.takeOver,
    rowsWanted: room.departed.flatMap(({ id, row }) => (row ? [] : id)),
    removed: Object.fromEntries(gone.map((member) => [member.id, reasonFor(member)])),
  };
}
