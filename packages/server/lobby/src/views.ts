// The parts of a record that clients may see.
import type { Room, Seat } from '#core/api';
import type { Grant, RoomRecord } from '#server/cluster';

const seatsTaken = (record: RoomRecord): number => record.seats.filter((seat) => seat.player !== 0).length;

export const freeSeats = (record: RoomRecord): number =>
  record.joinable && !record.end ? record.maxPlayers - seatsTaken(record) : 0;

export function toRoom(record: RoomRecord): Room {
  const { settings, end } = record;
  return {
    id: record.id,
    game: settings.game,
    build: record.build,
    name: settings.name,
    state: record.state,
    players: seatsTaken(record),
    minPlayers: record.minPlayers,
    maxPlayers: record.maxPlayers,
    members: record.seats.map(({ id, player, name, creator, identity, status }) => {
      return { id, player, name, creator, connected: status === 'connected', identity };
    }),
    joinable: record.joinable && !end,
    private: settings.private,
    hasPassword: settings.passwordHash !== undefined,
    holdStart: record.startHeld && settings.holdStart,
    spectators: settings.allowSpectators,
    options: settings.options,
    lockstep: settings.lockstep,
    host: record.host,
    udpPort: record.udpPort,
    createdAt: record.createdAtMs,
    endedAt: end?.atMs,
    endReason: end?.reason,
    result: end?.result,
    departed: end && (record.departed ?? []),
  };
}

export function toSeat({ room, seatId, player, token, ticket }: Grant, udpHost: string | undefined): Seat {
  return {
    room: toRoom(room),
    player,
    memberId: seatId,
    creator: room.seats.some((seat) => seat.id === seatId && seat.creator),
    code: room.code,
    token,
    udp: udpHost ? { host: udpHost, port: room.udpPort } : null,
    ticket,
  };
}
