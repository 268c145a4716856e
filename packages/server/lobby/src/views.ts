// The parts of a record that clients may see.
import type { Room, Seat } from '#core/api';
import { pointsOf, ratingChanges } from '#core/ranking';
import { holdsStart, isConnected, isPlayer, memberWith, type Person } from '#core/seats';
import { hashSecret, type RoomRecord } from '#server/cluster';
import { seatExpired } from './refusals.js';

/** As anyone sees it. Whoever shows a seat's token also sees their own identity. */
export function toRoom(record: RoomRecord, token?: string): Room {
  const own = token === undefined ? undefined : memberWith(record, hashSecret(token))?.identity;
  return describe(record, (identity) => identity === own);
}

/** With every identity: for hooks, the webhook and operators. */
export const toBackEndRoom = (record: RoomRecord): Room => describe(record, () => true);

function describe(record: RoomRecord, mayShow: (identity: string) => boolean): Room {
  const { settings, members, end } = record;
  const identityOf = ({ identity }: Person = {}) => identity !== undefined && mayShow(identity) && { identity };
  const hasNoReplay = end && (end.replayBytes === 0 || end.tick === 0);
  return {
    id: record.id,
    game: settings.game,
    build: record.build,
    name: settings.name,
    state: record.state,
    players: members.filter(isPlayer).length,
    minPlayers: record.minPlayers,
    maxPlayers: record.maxPlayers,
    teams: record.teams,
    members: members.map((member) => {
      const { id, player, name, creator, team, ready, bot } = member;
      return { id, player, name, creator, connected: isConnected(member), team, ready, bot, ...identityOf(member) };
    }),
    joinable: record.joinable && !settings.reservedOnly && !end,
    key: settings.key,
    private: settings.private,
    hasPassword: settings.passwordHash !== undefined,
    holdStart: holdsStart(record),
    spectators: settings.allowSpectators,
    replay: hasNoReplay ? 'none' : (settings.replays ?? 'public'),
    queue: settings.queue,
    options: settings.options,
    lockstep: settings.lockstep,
    host: record.host,
    udpPort: record.udpPort,
    createdAt: record.createdAtMs,
    endedAt: end?.atMs,
    endReason: end?.reason,
    result: end?.result && {
      match: end.result.match,
      players: end.result.players.map((row) => {
        return { ...row, name: row.name ?? '', ...identityOf(members.find(({ player }) => player === row.player)) };
      }),
    },
    ratings:
      end && settings.queue?.rated
        ? ratingChanges(record, end).map(({ member: { player, name }, before, change }) => {
            return {
              player,
              name,
              before: pointsOf(before),
              after: pointsOf({ ...before, skill: before.skill + change.skill }),
            };
          })
        : undefined,
    departed:
      end &&
      record.departed.map((former) => {
        const { player, name, team, reason, row } = former;
        return { player, name, team, reason, row, ...identityOf(former) };
      }),
  };
}

export function toSeat(room: RoomRecord, token: string, ticket: string, udpHost: string | undefined): Seat {
  const member = memberWith(room, hashSecret(token));
  if (!member) throw seatExpired();
  return {
    room: toRoom(room, token),
    player: member.player,
    memberId: member.id,
    creator: member.creator,
    code: room.code,
    token,
    udp: udpHost ? { host: udpHost, port: room.udpPort } : null,
    ticket,
  };
}
