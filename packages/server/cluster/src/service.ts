import type { WebSocket } from 'ws';
import type { RoomStats } from '#core/api';
import type { RoomRecord, RoomSettings } from './directory/records.js';

/**
 * Everything that a lobby asks of a host, whether in the same process or across the network. A refusal is an
 * `ApiError`, fit to pass on to the client. `NotOwnerError` and `HostUnreachableError` are for the caller to act on.
 */
export interface HostService {
  /** Resolves once the room accepts players. */
  create(request: CreateRequest): Promise<{ room: RoomRecord; creatorKey: string }>;
  /** Seats all of the party or none of it. The grants are in the party's order. */
  join(request: JoinRequest): Promise<Grant[]>;
  rejoin(request: { roomId: string; token: string }): Promise<Grant>;
  leave(request: { roomId: string; token: string }): Promise<void>;
  /** `seatId` is a `SeatRecord`'s id. */
  kick(request: { roomId: string; by: Authority; seatId: number }): Promise<void>;
  releaseStart(request: { roomId: string; by: Authority }): Promise<void>;
  /** Resolves once the room has ended. */
  close(request: { roomId: string; by: Authority }): Promise<RoomRecord>;
  /** The record as its owner has it, which needs no directory. */
  room(request: { roomId: string }): Promise<RoomRecord>;
  stats(request: { roomId: string }): Promise<RoomStats>;
  /** Takes over a room whose host is gone, from its checkpoint. `token` must be that of one of its seats. */
  restore(request: { roomId: string; token: string }): Promise<void>;
  /** Starts to hand its rooms to other hosts, and takes no new ones. */
  drain(request: Record<string, never>): Promise<void>;
  /** Carries the socket's frames to and from the room. If it rejects, the socket is still the caller's. */
  attachRelay(request: { roomId: string; token: string }, socket: WebSocket): Promise<void>;
}

/** What a draining host asks of the one that takes its rooms. */
export interface PeerService extends HostService {
  /** Readies a thread and a port, while the match still runs where it is. */
  prepare(request: { roomId: string; game: string }): Promise<void>;
  /** Goes on from the checkpoint that the owner of that epoch has just written. */
  adopt(request: { roomId: string; epoch: number }): Promise<void>;
}

export interface CreateRequest {
  readonly id: string;
  readonly code: string;
  /** 1, and one more for each further host that is asked for the same room: the last one asked then owns it. */
  readonly epoch: number;
  readonly settings: RoomSettings;
  /** The start waits a little for this many to connect, as when a group plays again. */
  readonly expectedPlayers?: number;
}

export interface JoinRequest {
  readonly roomId: string;
  readonly party: readonly Joiner[];
  readonly spectator?: boolean;
  readonly password?: string;
  /** The lobby vouches for them, as when a group plays again: no password is asked. */
  readonly invited?: boolean;
}

export interface Joiner {
  readonly name: string;
  /** Holds one seat in a room: a second join takes that seat over, with a new token. */
  readonly identity?: string;
  /** Makes this seat the creator's, and stands for the password. */
  readonly creatorKey?: string;
  /** Makes this seat the creator's, if the request is `invited`. */
  readonly creator?: boolean;
}

export interface Grant {
  readonly room: RoomRecord;
  readonly seatId: number;
  readonly player: number;
  readonly token: string;
  readonly ticket: string;
  /** The host's `--public-host`. */
  readonly publicHost?: string;
}

/** The operator, or whoever shows the creator's key or the token of the creator's seat. */
export type Authority = 'operator' | { readonly secret: string };

/** This host does not run that room, or no longer does: read the directory again. */
export class NotOwnerError extends Error {
  override readonly name = 'NotOwnerError';
}

/** No answer came by the deadline. The request may still be carried out. */
export class HostUnreachableError extends Error {
  override readonly name = 'HostUnreachableError';
}
