// What follows from a room's state and the time alone. It is worked out after every command, so there is no timer to
// set or cancel anywhere else.
import * as limits from './limits.js';
import { addBot, removeMember } from './members.js';
import { holdsStart, isConnected, isPlayer, isWorld, mayStart, peopleIn, seatsInUse } from './state.js';
import type { Draft, Member, RoomState, SeatToken } from './state.js';

export interface SeatTimeouts {
  /** How long a seat that was never used is held. */
  readonly seatTimeoutMs: number;
  /** How long a dropped player's seat is held, and so a room whose host is gone. */
  readonly rejoinTimeoutMs: number;
  readonly emptyTimeoutMs: number;
}

export class Deadlines {
  /** The earliest that has yet to pass. */
  nextMs = Infinity;

  constructor(
    private readonly room: Draft<RoomState>,
    private readonly timeouts: SeatTimeouts,
    private readonly nowMs: number,
  ) {}

  /** Does all that is due. Returns whether the room should now sleep. */
  apply(): boolean {
    const { room } = this;
    if (room.closing) return false;
    if (room.invitations.length > 0 && this.hasPassed(room.hostedSinceMs + limits.INVITATION_MS)) room.invitations = [];
    // The role decides how long a seat is held, and passes on when a seat expires.
    this.assignCreator();
    this.expireTokens();
    this.assignCreator();
    this.fillWithBots();
    this.openGate();
    this.closeIfEmpty();
    return this.shouldSleep();
  }

  /** A ticket restarts a token's hold, but only until the hold was first due, so nobody can put it off for ever. */
  renew(token: Draft<SeatToken>): void {
    if (this.nowMs < (token.awaySinceMs ?? -Infinity) + this.timeoutMs(token)) token.renewedMs = this.nowMs;
  }

  private hasPassed(deadlineMs: number): boolean {
    if (this.nowMs < deadlineMs) this.nextMs = Math.min(this.nextMs, deadlineMs);
    return this.nowMs >= deadlineMs;
  }

  private timeoutMs({ used }: SeatToken): number {
    return used ? this.timeouts.rejoinTimeoutMs : this.timeouts.seatTimeoutMs;
  }

  private isOverdue(token: SeatToken, minHoldMs = 0): boolean {
    if (token.awaySinceMs === undefined) return false;
    const sinceMs = token.renewedMs ?? token.awaySinceMs;
    if (!token.used) return this.hasPassed(sinceMs + this.timeoutMs(token));
    const holdMs = Math.max(this.timeoutMs(token), minHoldMs);
    return this.hasPassed(Math.max(sinceMs + holdMs, this.room.hostedSinceMs + limits.MIN_RETURN_MS));
  }

  private expireTokens(): void {
    for (const member of this.room.members.filter(({ bot }) => !bot)) {
      const minHoldMs = member.creator && holdsStart(this.room) ? limits.HELD_ROOM_MS : 0;
      const { hash } = member.tokens.at(-1)!;
      member.tokens = member.tokens.filter((token) => !this.isOverdue(token, minHoldMs));
      if (member.tokens.length === 0) removeMember(this.room, member, 'timed-out', hash);
    }
  }

  /** While the creator is gone or long away, whoever has been there longest stands in. */
  private assignCreator(): void {
    const { room } = this;
    const isPresent = ({ tokens }: Member): boolean => tokens.some((token) => !this.isOverdue(token));
    const isVacant =
      room.creator !== undefined &&
      !room.members.some((member) => member.hasKey && isPresent(member)) &&
      !room.invitations.some(({ creator }) => creator);
    const people = isVacant ? peopleIn(room) : [];
    const standIn = people.find(isPresent) ?? people.find(({ creator }) => creator);
    for (const member of room.members) member.creator = member.hasKey || member === standIn;
  }

  private fillWithBots(): void {
    const { room } = this;
    const wanted = room.settings.fillWithBots && room.joinable ? (room.bots?.fillTo ?? 0) : 0;
    const isShort = (): boolean => seatsInUse(room) < wanted;
    room.shortSinceMs = isShort() && peopleIn(room).some(isConnected) ? (room.shortSinceMs ?? this.nowMs) : undefined;
    if (room.shortSinceMs === undefined || !this.hasPassed(room.shortSinceMs + limits.BOT_FILL_MS)) return;
    while (isShort()) addBot(room);
    room.shortSinceMs = undefined;
  }

  private openGate(): void {
    const { room } = this;
    const people = peopleIn(room);
    if (room.gate?.waitsFor === 'everyone') {
      const hasLostOne = room.lastMemberId > 0 && people.length < room.gate.people;
      if (hasLostOne || (!mayStart(room) && this.hasPassed(room.gate.sinceMs + limits.GROUP_WAIT_MS)))
        room.closing = 'closed';
    } else if (room.gate?.waitsFor === 'group') {
      const areAllIn = people.length > 0 && people.every(isConnected) && room.invitations.length === 0;
      if (areAllIn || this.hasPassed(room.gate.sinceMs + limits.GROUP_WAIT_MS)) room.gate = undefined;
    } else if (room.gate) {
      const areAllReady =
        people.every((member) => member.ready && isConnected(member)) &&
        room.members.some(({ creator }) => creator) &&
        people.length > 0 &&
        room.members.filter(isPlayer).length >= room.minPlayers;
      const sinceMs = room.gate.waitsFor === 'countdown' ? room.gate.sinceMs : this.nowMs;
      if (!areAllReady) room.gate = { waitsFor: 'creator' };
      else room.gate = this.hasPassed(sinceMs + limits.COUNTDOWN_MS) ? undefined : { waitsFor: 'countdown', sinceMs };
    }
  }

  private closeIfEmpty(): void {
    const { room } = this;
    room.emptySinceMs = peopleIn(room).length === 0 ? (room.emptySinceMs ?? this.nowMs) : undefined;
    if (isWorld(room)) return;
    const timeoutMs = Math.max(this.timeouts.emptyTimeoutMs, holdsStart(room) ? limits.HELD_ROOM_MS : 0);
    if (room.emptySinceMs !== undefined && this.hasPassed(room.emptySinceMs + timeoutMs)) room.closing = 'empty';
  }

  private shouldSleep(): boolean {
    const { room } = this;
    const tokens = room.members.flatMap((member) => member.tokens);
    // A ticket works only for the match that it was made for.
    const isNeeded = tokens.some(({ used, awaySinceMs }) => !used || awaySinceMs === undefined);
    const isEmptyWorld = isWorld(room) && room.emptySinceMs !== undefined && !room.leavers?.length;
    if (isNeeded || room.closing || !(holdsStart(room) || isEmptyWorld)) return false;
    const lastSeen = tokens.map(({ renewedMs, awaySinceMs }) => renewedMs ?? awaySinceMs!);
    return this.hasPassed(Math.max(room.hostedSinceMs, room.emptySinceMs ?? 0, ...lastSeen) + limits.SLEEP_AFTER_MS);
  }
}
