// Who is in a room. Times here are on the clock of the host that runs it, and start afresh when it changes hands.
import { requireSeatKept, teamCountOf, type Layout, type MessageValues, type OptionValues } from '#core/sim';

/** Who somebody is beyond one seat. Players are shown neither. */
export interface Person {
  /** Where players sign in. It holds one seat in a room. */
  readonly identity?: string;
  /** The hash of a guest's lasting id. It may hold several seats, as in two tabs. */
  readonly guest?: string;
}

/** A player or a spectator, from taking a seat until giving it up. */
export interface Member extends Person {
  /** Never reused within a room. */
  readonly id: number;
  /** 0 for a spectator. */
  readonly player: number;
  readonly name: string;
  /** From 1; 0 for a spectator, and in a game without teams. */
  readonly team: number;
  readonly ready: boolean;
  readonly bot: boolean;
  /** They came with the creator's key. */
  readonly hasKey: boolean;
  /** They have the key, or stand in for whoever had it. It is worked out after every command: set `hasKey`. */
  readonly creator: boolean;
  /** They have connected at least once. */
  readonly entered: boolean;
  /** In a rated match: their rating as they came. */
  readonly standing?: Standing;
  /** What the back end says that they bring, until the tick that gave it to the rules is stored. */
  readonly arrival?: MessageValues;
  /** That tick is stored. If the world no longer has them, it must not be told of their arrival again. */
  readonly arrived?: true;
  /** It is a bot that has the id of the person who left this seat. */
  readonly tookOver?: true;
  /** In a rematch: their id in the room before. */
  readonly invitation?: number;
  /**
   * Oldest first, and only the last is in force. An identity's earlier token stays until the later one connects, so a
   * join that is abandoned leaves the seat as it was. A person's seat is freed with its last token. A bot has none.
   */
  readonly tokens: readonly SeatToken[];
}

/** A rating, as its distance from a newcomer's: skill in the model's units, and the log of how much surer it is. */
export interface Standing {
  readonly skill: number;
  readonly certainty: number;
}

export interface SeatToken {
  readonly hash: string;
  /** It has opened a connection. */
  readonly used: boolean;
  /** It took the seat over from a token that had been used. */
  readonly inherited?: boolean;
  /** Undefined while it is connected. */
  readonly awaySinceMs?: number;
  /** When it was last given a ticket while away. */
  readonly renewedMs?: number;
}

export type RemovalReason = 'left' | 'kicked' | 'timed-out';

/** A person who is no longer a member. */
export interface FormerMember extends Person, Pick<Member, 'id' | 'player' | 'name' | 'team' | 'standing'> {
  readonly reason: RemovalReason;
  readonly tokenHash?: string;
  /** Their row of the result, as they left it. */
  readonly row?: Readonly<Record<string, unknown>>;
}

/** What keeps a match from starting, besides a lack of players. */
type StartGate =
  | { readonly waitsFor: 'creator' }
  | { readonly waitsFor: 'group' | 'countdown'; readonly sinceMs: number }
  /** A queue's match starts with all of its people, or is called off. */
  | { readonly waitsFor: 'everyone'; readonly sinceMs: number; readonly people: number };

export interface SeatSettings {
  readonly allowSpectators: boolean;
  /** It was made by a quick join, so nobody chose its bots. */
  readonly fillWithBots?: boolean;
  /** It seats no players but those that the lobby reserves seats for. */
  readonly reservedOnly?: boolean;
  /** It has a key, and its game is `persistent`. */
  readonly persistent?: boolean;
}

/** The part of a room's record that the seat rules read and write. */
export interface RoomState {
  readonly minPlayers: number;
  readonly maxPlayers: number;
  /** 0 in a game without teams. */
  readonly teams: number;
  /** Undefined in a game without bots. */
  readonly bots?: { readonly fillTo: number; readonly takeOver: boolean };
  /** Whether its rules report to a back end. */
  readonly reports?: true;
  readonly settings: SeatSettings;
  readonly creatorKeyHash: string;
  /** Whoever last came with the key. Undefined until somebody has: a back end that keeps it stays in control. */
  readonly creator?: Person;

  readonly state: 'waiting' | 'playing' | 'ended';
  readonly gate?: StartGate;
  /** Its match has been told to end. */
  readonly closing?: 'empty' | 'closed';
  /** Whether the rules take new players. */
  readonly joinable: boolean;

  /** By id. An ended room keeps those who were there at its end. */
  readonly members: readonly Member[];
  readonly lastMemberId: number;
  /** The seats that a rematch keeps for its group. `id` is theirs in the room before. */
  readonly invitations: readonly Pick<Member, 'id' | 'team' | 'creator'>[];
  /** The latest who were kicked, so that they can be told why, and cannot come back. */
  readonly kicked: readonly FormerMember[];
  /** The latest players who went while the match ran, so that quitting does not hide a loss. */
  readonly departed: readonly FormerMember[];
  /** Signed-in players who have gone, while the rules may still report about them or such a report is undelivered. */
  readonly leavers?: readonly Required<Pick<Member, 'id' | 'identity'>>[];

  readonly hostedSinceMs: number;
  /** Since when no person has had a player's seat. */
  readonly emptySinceMs?: number;
  /** Since when it has had fewer players than bots would fill it to. */
  readonly shortSinceMs?: number;
}

/** The state of a room that nobody has joined. */
export const NO_MEMBERS = {
  state: 'waiting',
  joinable: true,
  members: [],
  lastMemberId: 0,
  invitations: [],
  kicked: [],
  departed: [],
  hostedSinceMs: 0,
} as const satisfies Partial<RoomState>;

/** What the seat rules need to know of a game. */
export function seatingOf(
  layout: Layout,
  options: OptionValues,
): Pick<RoomState, 'minPlayers' | 'maxPlayers' | 'teams' | 'bots' | 'reports'> {
  const { minPlayers, maxPlayers, bots } = layout;
  return {
    minPlayers,
    maxPlayers,
    teams: teamCountOf(layout, options),
    bots,
    reports: layout.reports.length > 0 || undefined,
  };
}

/**
 * What changes in a room whose match moves to this layout. If it gains teams, its players take turns to fill them. Throws
 * a `MigrationError` if somebody's seat or team is gone.
 */
export function reseat(
  { members }: RoomState,
  layout: Layout,
  options: OptionValues,
): ReturnType<typeof seatingOf> & Pick<RoomState, 'members'> {
  const seating = seatingOf(layout, options);
  const { maxPlayers, teams } = seating;
  for (const { player, team } of members) requireSeatKept(player, team, maxPlayers, teams);
  let turn = 0;
  const withTeam = (member: Member): Member =>
    teams > 0 && isPlayer(member) && member.team === 0 ? { ...member, team: 1 + (turn++ % teams) } : member;
  return { ...seating, members: members.map(withTeam) };
}

export const isPlayer = (member: Member): boolean => member.player !== 0;

export const isConnected = ({ bot, tokens }: Member): boolean =>
  bot || tokens.some((token) => token.awaySinceMs === undefined);

/** The players who are not bots. */
export const peopleIn = <M extends Member>({ members }: { readonly members: readonly M[] }): M[] =>
  members.filter((member) => isPlayer(member) && !member.bot);

/** The member whose token in force has this hash. */
export const holderOf = ({ members }: RoomState, tokenHash: string): Member | undefined =>
  members.find(({ tokens }) => tokens.at(-1)?.hash === tokenHash);

/** As `holderOf`, but a token that a later one is about to replace counts too. */
export const memberWith = <M extends Member>(
  { members }: { readonly members: readonly M[] },
  hash: string,
): M | undefined => members.find(({ tokens }) => tokens.some((token) => token.hash === hash));

export const isSamePerson = (a: Person, b: Person): boolean =>
  a.identity === undefined ? a.guest !== undefined && a.guest === b.guest : a.identity === b.identity;

/** Whether the room sleeps where another would end. One that a player made and never entered has nothing to keep. */
export const isWorld = ({ settings, state, closing }: RoomState): boolean =>
  !!settings.persistent && !closing && (state === 'playing' || !!settings.reservedOnly);

export const holdsStart = ({ gate }: RoomState): boolean =>
  gate?.waitsFor === 'creator' || gate?.waitsFor === 'countdown';

export const mayStart = (room: RoomState): boolean =>
  room.gate?.waitsFor === 'everyone' ? peopleIn(room).filter(isConnected).length >= room.gate.people : !room.gate;

/** Seats that a player or a bot has, or that a rematch keeps. */
export const seatsInUse = (room: RoomState): number => room.members.filter(isPlayer).length + room.invitations.length;

/** Seats that no person has or is invited to. A bot gives up its own. */
export const seatsForPeople = (room: RoomState): number =>
  room.maxPlayers - peopleIn(room).length - room.invitations.length;

/** Seats that a stranger could have. */
export const freeSeats = (room: RoomState): number =>
  room.joinable && room.state !== 'ended' && !room.settings.reservedOnly ? seatsForPeople(room) : 0;

/** The rules change a copy of the state. */
export type Draft<T> = T extends object ? { -readonly [K in keyof T]: K extends 'arrival' ? T[K] : Draft<T[K]> } : T;
