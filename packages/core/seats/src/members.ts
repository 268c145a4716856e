// Adding and removing members: who gets which seat, team and name.
import { ApiError, MAX_PLAYER_NAME_LENGTH } from '#core/api';
import {
  MAX_LEAVERS,
  MAX_REMEMBERED_DEPARTURES,
  MAX_REMEMBERED_KICKS,
  MAX_SPECTATORS,
  MAX_TOKENS_PER_MEMBER,
} from './limits.js';
import { isPlayer, isSamePerson, seatsForPeople, seatsInUse } from './state.js';
import type { Draft, Member, Person, RemovalReason, RoomState } from './state.js';

/** Somebody who asks for a seat. */
export interface Joiner
  extends Person, Partial<Pick<Member, 'team' | 'hasKey' | 'invitation' | 'standing' | 'arrival'>> {
  readonly name: string;
  /** Of the token that the lobby has drawn for them. */
  readonly tokenHash: string;
  /** No arrival was loaded, since they had a seat here. If they have just lost it, they must ask again. */
  readonly onlyOwnSeat?: true;
  /** Their arrival was loaded during this visit, when the room had this `lastMemberId`. A later seat of theirs outdates it. */
  readonly loaded?: { readonly visit: string; readonly lastMemberId: number };
}

export interface JoinCommand {
  readonly type: 'join';
  /** All are seated, or none. */
  readonly party: readonly Joiner[];
  readonly spectator?: boolean;
  /** The lobby chose these players itself, so a `reservedOnly` room takes them. */
  readonly reserved?: boolean;
  /** Seated after the party. */
  readonly bots?: number;
}

type State = Draft<RoomState>;

const BOT_NAMES = [
  'Alder',
  'Birch',
  'Cedar',
  'Elm',
  'Fir',
  'Hazel',
  'Juniper',
  'Larch',
  'Maple',
  'Oak',
  'Rowan',
  'Yew',
];
/** A newcomer's number, until bots have made room. */
const UNNUMBERED = -1;

export const stillSaving = (): ApiError =>
  new ApiError('unavailable', 'Your last game is still being saved. Try again in a moment.');
export const kicked = (): ApiError => new ApiError('kicked', 'You were removed from this room.');

export function seatParty(room: State, join: JoinCommand, nowMs: number): void {
  const { party, spectator = false, reserved, bots = 0 } = join;
  const held = party.map((joiner) => seatHeldBy(room, joiner, spectator));
  const newcomers = party.filter((_, index) => !held[index]);
  const members = spectator ? addSpectators(room, newcomers) : addPlayers(room, newcomers, !!reserved);
  // A repeated join finds its party seated, and so its bots too.
  if (newcomers.length === party.length) for (let count = 0; count < bots; count++) addBot(room);

  party.forEach((joiner, index) => {
    const member = held[index] ?? members.shift()!;
    const { identity, guest, tokenHash: hash } = joiner;
    const isCreatorBack = !!room.creator && isSamePerson(joiner, room.creator) && !room.members.some((m) => m.hasKey);
    member.hasKey ||= !!joiner.hasKey || isCreatorBack;
    if (member.hasKey) room.creator = { identity, guest };
    // A lobby that got no answer may send the same join again.
    if (member.tokens.some((token) => token.hash === hash)) return;
    member.tokens.push({ hash, used: false, awaySinceMs: nowMs });
    if (member.tokens.length > MAX_TOKENS_PER_MEMBER) member.tokens.splice(member.tokens[0].used ? 1 : 0, 1);
  });
}

function seatHeldBy(room: State, joiner: Joiner, spectator: boolean): Draft<Member> | undefined {
  const { identity, invitation, tokenHash, loaded } = joiner;
  const member = room.members.find(
    (other) =>
      (identity !== undefined && other.identity === identity) ||
      (invitation !== undefined && other.invitation === invitation) ||
      other.tokens.some(({ hash }) => hash === tokenHash),
  );
  // A creator who has removed their own second tab is not shut out by that.
  const isBanned = !joiner.hasKey && room.kicked.some((former) => isSamePerson(joiner, former));
  if (!member && isBanned) throw kicked();
  const isUnsaved = joiner.arrival && room.leavers?.some((leaver) => leaver.identity === identity);
  const hasPlayedSince =
    loaded && room.departed.some((one) => one.identity === identity && one.id > loaded.lastMemberId);
  if (!member && (joiner.onlyOwnSeat || isUnsaved || hasPlayedSince)) throw stillSaving();
  if (member && isPlayer(member) === spectator) {
    throw new ApiError('already_seated', `You are already ${spectator ? 'playing in' : 'watching'} this room.`);
  }
  return member;
}

function addSpectators(room: State, joiners: readonly Joiner[]): Draft<Member>[] {
  if (!room.settings.allowSpectators) throw new ApiError('no_spectators', 'This room does not allow spectators.');
  if (room.members.filter((member) => !isPlayer(member)).length + joiners.length > MAX_SPECTATORS) {
    throw new ApiError('room_full', `This room has as many spectators as it can take (${MAX_SPECTATORS}).`);
  }
  return joiners.map((joiner) => addMember(room, joiner, 0, 0));
}

function addPlayers(room: State, joiners: readonly Joiner[], reserved: boolean): Draft<Member>[] {
  if (joiners.length === 0) return [];
  if (!room.joinable || (room.settings.reservedOnly && !reserved)) {
    throw new ApiError('not_joinable', 'This match takes no new players now.');
  }
  const invitations = joiners.map((joiner) => room.invitations.find(({ id }) => id === joiner.invitation));
  room.invitations = room.invitations.filter((invitation) => !invitations.includes(invitation));
  const free = seatsForPeople(room);
  if (free < joiners.length) {
    throw new ApiError('room_full', free > 0 ? 'This room has too few seats for the party.' : 'This room is full.');
  }

  // A party stays together, unless it is larger than a team or is only a list of reserved seats.
  let partyTeam: number | undefined;
  const members = joiners.map((joiner, index) => {
    const chosen = joiner.team ?? invitations[index]?.team;
    const together = !reserved && joiners.length <= seatsPerTeam(room);
    const team = chosen || (together ? (partyTeam ??= smallestTeam(room, joiners.length)) : smallestTeam(room, 1));
    if (chosen) requireSeatOnTeam(room, chosen);
    return addMember(room, joiner, UNNUMBERED, team);
  });
  makeRoom(room);
  for (const member of members) member.player = lowestFreeNumber(room);
  return members;
}

export function addBot(room: State, team?: number): void {
  if (!room.bots) throw new ApiError('bad_request', 'This game has no bots.');
  if (seatsInUse(room) >= room.maxPlayers) throw new ApiError('room_full', 'This room is full.');
  const chosen = team ?? teamNumbers(room).toSorted((a, b) => seatsTaken(room, a) - seatsTaken(room, b))[0] ?? 0;
  if (team !== undefined) requireSeatOnTeam(room, team);
  if (chosen && seatsTaken(room, chosen) >= seatsPerTeam(room)) throw teamFull();
  const bot = addMember(room, { name: botName(room) }, lowestFreeNumber(room), chosen);
  bot.bot = bot.ready = bot.entered = true;
}

/** On a full team, a person changes places with a bot. */
export function moveToTeam(room: State, member: Draft<Member>, team: number): void {
  if (!isPlayer(member)) throw new ApiError('bad_request', 'A spectator has no team.');
  if (room.teams > 0 && member.team === team) return;
  requireSeatOnTeam(room, team);
  if (seatsTaken(room, team) >= seatsPerTeam(room))
    room.members.findLast((m) => m.bot && m.team === team)!.team = member.team;
  member.team = team;
}

/** `lastToken` is the hash of the one that they have just lost, if they have no other. */
export function removeMember(room: State, member: Draft<Member>, reason: RemovalReason, lastToken?: string): void {
  const tokenHash = lastToken ?? member.tokens.at(-1)?.hash;
  const { id, player, name, team, identity, guest, standing } = member;
  const former = { id, player, name, team, identity, guest, standing, reason, tokenHash };
  const played = room.state === 'playing' && isPlayer(member) && member.entered && !member.bot;
  if (reason === 'kicked' && !member.bot) room.kicked = [...room.kicked, former].slice(-MAX_REMEMBERED_KICKS);
  if (played) {
    const others = room.departed.filter((other) => identity === undefined || other.identity !== identity);
    room.departed = [...others, { ...former }].slice(-MAX_REMEMBERED_DEPARTURES);
  }
  if (room.reports && room.state === 'playing' && isPlayer(member) && identity !== undefined) {
    room.leavers = [...(room.leavers ?? []), { id, identity }].slice(-MAX_LEAVERS);
  }

  // The bot keeps the member's id, so that the match sees no change of occupant.
  const bot = { id, player, team, name: botName(room), bot: true, tookOver: true as const, ready: true, entered: true };
  // It must not inherit an arrival, which its owner will bring again.
  const isReplaced = played && room.bots?.takeOver && !member.arrival && !member.arrived;
  const successors = isReplaced ? [{ ...bot, hasKey: false, creator: false, tokens: [] }] : [];
  room.members.splice(room.members.indexOf(member), 1, ...successors);
}

function addMember(room: State, joiner: Omit<Joiner, 'tokenHash'>, player: number, team: number): Draft<Member> {
  const { identity, guest, invitation, standing, arrival } = joiner;
  const seat = { id: ++room.lastMemberId, player, name: distinctName(room, joiner.name), team };
  const flags = { ready: false, bot: false, hasKey: false, creator: false, entered: false };
  const member = { ...seat, identity, guest, invitation, standing, arrival, ...flags, tokens: [] };
  room.members.push(member);
  return member;
}

/** Removes the bots whose seats people have taken. Where bots only fill up, each person displaces one. */
function makeRoom(room: State): void {
  const removeBot = (team: number): void => {
    const bot = room.members.findLast((member) => member.bot && member.team === team)!;
    removeMember(room, bot, 'left');
  };
  for (const team of teamNumbers(room)) {
    // A new schema can leave a team with more people than seats.
    const seats = Math.max(seatsPerTeam(room), peopleOn(room, team));
    while (seatsTaken(room, team) > seats) removeBot(team);
  }

  const wanted = room.settings.fillWithBots ? (room.bots?.fillTo ?? 0) : room.maxPlayers - room.invitations.length;
  while (room.members.filter(isPlayer).length > wanted) {
    const teams = room.members.flatMap(({ bot, team }) => (bot ? team : []));
    if (teams.length === 0) return;
    removeBot(teams.reduce((a, b) => (seatsTaken(room, b) > seatsTaken(room, a) ? b : a)));
  }
}

function lowestFreeNumber({ members }: RoomState): number {
  const taken = new Set(members.map(({ player }) => player));
  let player = 1;
  while (taken.has(player)) player++;
  return player;
}

const teamFull = (): ApiError => new ApiError('room_full', 'That team is full.');
const teamNumbers = ({ teams }: RoomState): number[] => Array.from({ length: teams }, (_, index) => index + 1);
const seatsPerTeam = ({ maxPlayers, teams }: RoomState): number => Math.ceil(maxPlayers / (teams || 1));

const seatsTaken = ({ members, invitations }: RoomState, team: number): number =>
  [...members, ...invitations].filter((holder) => holder.team === team).length;

const peopleOn = (room: RoomState, team: number): number =>
  seatsTaken(room, team) - room.members.filter((member) => member.bot && member.team === team).length;

function requireSeatOnTeam(room: RoomState, team: number): void {
  if (room.teams === 0) throw new ApiError('bad_request', 'This game has no teams.');
  if (!teamNumbers(room).includes(team)) throw new ApiError('bad_request', `team: must be from 1 to ${room.teams}`);
  if (peopleOn(room, team) >= seatsPerTeam(room)) throw teamFull();
}

/** The team with the fewest people, if it has that many seats for more. 0 in a game without teams. */
function smallestTeam(room: RoomState, seats: number): number {
  const [team = 0] = teamNumbers(room).toSorted(
    (a, b) => peopleOn(room, a) - peopleOn(room, b) || seatsTaken(room, a) - seatsTaken(room, b),
  );
  if (team === 0 || peopleOn(room, team) + seats <= seatsPerTeam(room)) return team;
  throw new ApiError('room_full', 'No team in this room has seats for the whole party.');
}

const comparable = (name: string): string =>
  name
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\s+/g, ' ')
    .toUpperCase();

/** "Ada", then "Ada 2". Names that differ only in case, width or spacing count as the same. */
function distinctName({ members }: RoomState, wanted: string): string {
  const taken = new Set(members.map(({ name }) => comparable(name)));
  let name = wanted;
  for (let count = 2; taken.has(comparable(name)); count++) {
    const suffix = ` ${count}`;
    name = [...wanted].slice(0, MAX_PLAYER_NAME_LENGTH - suffix.length).join('') + suffix;
  }
  return name;
}

function botName(room: RoomState): string {
  const unused = BOT_NAMES.find((name) => !room.members.some((member) => member.name === name));
  return distinctName(room, unused ?? BOT_NAMES[room.lastMemberId % BOT_NAMES.length]);
}
