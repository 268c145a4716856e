// What the directory holds. These records are for servers only: they contain invitation codes and hosts' secrets.
import type { EndReason, LockstepSettings, Room } from '#core/api';

/** What a room's creator chose. It never changes. */
export interface RoomSettings {
  readonly game: string;
  readonly name: string;
  readonly private: boolean;
  readonly passwordHash?: string;
  /** In natural units. */
  readonly options: Readonly<Record<string, number>>;
  readonly holdStart: boolean;
  readonly allowSpectators: boolean;
  readonly lockstep?: LockstepSettings;
}

/** One occupancy of a seat, or a spectator. */
export interface SeatRecord {
  /** Never reused within a room. */
  readonly id: number;
  /** 0 for a spectator. */
  readonly player: number;
  readonly name: string;
  readonly creator: boolean;
  /** Who this is, where players are authenticated. */
  readonly identity?: string;
  readonly tokenHash: string;
  /** `reserved` until its first connection; `dropped` while it is held for a rejoin. */
  readonly status: 'reserved' | 'connected' | 'dropped';
}

export interface RoomRecord {
  readonly id: string;
  /** The invitation code, in its normal form. */
  readonly code: string;
  /** The id of the ended room that this one is the rematch of. It takes over that room's code. */
  readonly follows?: string;
  readonly settings: RoomSettings;
  readonly creatorKeyHash: string;
  readonly createdAtMs: number;
  readonly minPlayers: number;
  readonly maxPlayers: number;
  readonly seed: number;
  readonly build: string;
  readonly schemaHash: number;
  /** In lockstep clients run the rules too, so the match cannot go on under another build. */
  readonly needsSameBuild: boolean;

  /** Raised whenever the room changes hands. The highest (epoch, host) owns it. */
  readonly epoch: number;
  readonly host: string;
  /** Rises with every change. */
  readonly revision: number;
  readonly udpPort: number;
  /** Set while the room sleeps: no host runs it, a join wakes it, and it is not abandoned before this wall time. */
  readonly asleepUntilMs?: number;
  /** Restores since the match last ran for a while. */
  readonly restoresInARow: number;

  readonly state: Room['state'];
  /** Whether the start still waits for the creator, or for `expectedPlayers`. */
  readonly startHeld: boolean;
  readonly expectedPlayers: number;
  /** Whether the rules take new players. */
  readonly joinable: boolean;
  /** Players and spectators. An ended room keeps those who were there at its end. */
  readonly seats: readonly SeatRecord[];
  readonly lastSeatId: number;
  /** The latest who were removed, so that they can be told why and an identity cannot come back. */
  readonly kicked: readonly Pick<SeatRecord, 'tokenHash' | 'identity'>[];
  /** The latest players who went while the match ran. */
  readonly departed?: Room['departed'];
  /** Present exactly when `state` is `ended`. */
  readonly end?: RoomEnd;
}

export interface RoomEnd {
  readonly reason: EndReason;
  readonly atMs: number;
  /** Unknown for a room that no host was running. */
  readonly tick?: number;
  /** Each player's row has their `identity`, if they had one. */
  readonly result?: Room['result'];
  /** What the rules threw: for operators, not for players. */
  readonly error?: string;
  /** The length of the replay; 0 if there is none. */
  readonly replayBytes: number;
  /** Whether somebody waits to be told: only then does `takeResults` give it. */
  readonly announce: boolean;
}

/** What a host says of itself, several times in each lease. */
export interface HostLease {
  /** New at each boot. */
  readonly id: string;
  /** Where other nodes call it, and the secret that they must show. */
  readonly url: string;
  readonly secret: string;
  readonly games: readonly { readonly id: string; readonly build: string; readonly schemaHash: number }[];
  readonly rooms: number;
  readonly maxRooms: number;
  /** From 0, when it takes no new room, to 1: what is left of the scarcest of rooms, CPU and memory. */
  readonly headroom: number;
  /** The same for hosts that share their cores. */
  readonly machine: string;
  /** That it may use, and that it does. */
  readonly cores: number;
  readonly coresUsed: number;
  readonly draining: boolean;
}

export interface HostEntry extends HostLease {
  /** False once the lease has lapsed. The entry stays for a while, so that the host can still be called. */
  readonly live: boolean;
}
