import type { WebSocket } from 'ws';
import type { RoomStats, SendRequest } from '#core/api';
import type { RoomCommand, RoomState } from '#core/seats';
import type { RoomRecord } from './directory/records.js';

/**
 * Everything that another node asks of a host, whether in the same process or across the network. A refusal is an
 * `ApiError`, fit to pass on to the client. `NotOwnerError` and `HostUnreachableError` are for the caller to act on.
 */
export interface HostService {
  /** Resolves once the room accepts players. */
  create(request: NewRoom): Promise<RoomRecord>;
  /** Runs the seat rules. It answers once the change is stored, and `close` once the room has ended. */
  command(request: { roomId: string; command: RoomCommand }): Promise<CommandAnswer>;
  /** Gives the rules a server command, and answers once the tick that applied it is stored. */
  send(request: SendRequest & { roomId: string; id: string }): Promise<void>;
  /** Whether a report about this identity is undelivered, or is yet to be made as they leave. */
  owesReports(request: { roomId: string; identity: string }): Promise<boolean>;
  /** The record as its owner has it, which needs no directory. */
  room(request: { roomId: string }): Promise<RoomRecord>;
  stats(request: { roomId: string }): Promise<RoomStats>;
  /** Takes over a room that sleeps, or whose host is gone, from its checkpoint. */
  restore(request: { roomId: string }): Promise<void>;
  /** Ends a room that sleeps without waking it, so it needs neither the room's game nor a build that works. */
  closeAsleep(request: { roomId: string }): Promise<void>;
  /** Starts to hand its rooms to other hosts, and takes no new ones. */
  drain(request: Record<string, never>): Promise<void>;
  /** From a lobby that does not see the host's lease renewed. It tells the host that it is not cut off. */
  ping(request: Record<string, never>): Promise<void>;
  /** For a drain: readies a thread and a port, while the match still runs where it is. */
  prepare(request: { roomId: string }): Promise<void>;
  /** For a drain: goes on from the checkpoint that the owner of that epoch has just written. */
  adopt(request: { roomId: string; epoch: number }): Promise<void>;
  /** Checks the seat's token. A host with a public address answers through its own gateway. */
  offer(request: SeatOffer): Promise<{ sdp: string } | { seatKey: string; room: { host: string; port: number } }>;
  /** Carries the socket's frames to and from the room. If it rejects, the socket is still the caller's. */
  attachRelay(request: { roomId: string; tokenHash: string }, socket: WebSocket): Promise<void>;
}

/** `epoch` is 1, and one more for each further host that is asked for the same room: the last one asked then owns it. */
export type NewRoom = Pick<RoomRecord, 'id' | 'code' | 'epoch' | 'settings' | 'creatorKeyHash' | 'follows'> &
  Partial<Pick<RoomState, 'creator' | 'gate' | 'invitations' | 'kicked'>>;

/** A client's WebRTC offer. */
interface SeatOffer {
  readonly roomId: string;
  readonly tokenHash: string;
  readonly sdp: string;
  /** The client's address, as the limits count it. */
  readonly addressKey: string;
  /** The host in the caller's process, whose rooms it reaches on loopback. */
  readonly callerHostId?: string;
}

export interface CommandAnswer {
  readonly room: RoomRecord;
  /** One for each token that the command admitted. */
  readonly tickets: readonly string[];
  /** The host's `--public-host`. */
  readonly publicHost?: string;
}

/** This host does not run that room, or no longer does: read the directory again. */
export class NotOwnerError extends Error {
  override readonly name = 'NotOwnerError';
}

/** No answer came by the deadline. The request may still be carried out. */
export class HostUnreachableError extends Error {
  override readonly name = 'HostUnreachableError';

  /** `refused`: nothing listens at its address, so its process is gone. */
  constructor(
    message?: string,
    readonly refused = false,
  ) {
    super(message);
  }
}
