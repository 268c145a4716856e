// The commands that operate a running server.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import {
  MAX_PAGE_SIZE,
  type AdminDeliveries,
  type AdminHost,
  type AdminHosts,
  type AdminRoom,
  type AdminRooms,
} from '#core/api';
import { openDirectory } from '#server/cluster';
import { AdminClient, findAdminToken, locationOf, type AdminFlags } from './admin-client.js';
import { Failure, table } from './terminal.js';

const POLL_MS = 250;
const MISSING_HOST_MS = 15_000;

const print = ({ json }: AdminFlags, data: unknown, text: string) => console.log(json ? JSON.stringify(data) : text);
const roomPath = (id: string) => `rooms/${encodeURIComponent(id.trim().toLowerCase())}`;
/** Letter case is ignored, and so is whether an accent is a character of its own, as macOS may have it. */
const isTypedAs = (name: string, typed: string) =>
  name.localeCompare(typed.trim(), 'en', { sensitivity: 'accent' }) === 0;
const liveHosts = async (admin: AdminClient) => (await admin.call<AdminHosts>('GET', 'hosts')).hosts;

export async function token(flags: AdminFlags): Promise<void> {
  const token = await findAdminToken(flags);
  print(flags, { token }, token);
}

export async function rooms(
  roomId: string | undefined,
  flags: AdminFlags & { game?: string; asleep?: boolean },
): Promise<void> {
  const admin = await AdminClient.open(flags);
  if (roomId) {
    const room = await admin.call<AdminRoom>('GET', roomPath(roomId));
    return print(flags, room, [roomTable([room]), memberTable(room), room.error].filter(Boolean).join('\n\n'));
  }
  const rooms: AdminRoom[] = [];
  for (let cursor: string | null = ''; cursor !== null;) {
    const query = new URLSearchParams({ game: flags.game ?? '', limit: `${MAX_PAGE_SIZE}`, cursor });
    if (flags.asleep) query.set('asleep', 'true');
    const page: AdminRooms = await admin.call('GET', `rooms?${query}`);
    rooms.push(...page.rooms);
    cursor = page.next;
  }
  print(
    flags,
    { rooms },
    rooms.length > 0
      ? (flags.asleep ? sleeperTable : roomTable)(rooms)
      : `No rooms are ${flags.asleep ? 'asleep' : 'open'}.`,
  );
}

export async function hosts(flags: AdminFlags): Promise<void> {
  const hosts = await liveHosts(await AdminClient.open(flags));
  print(flags, { hosts }, hosts.length > 0 ? hostTable(hosts) : 'No hosts are running.');
}

export async function kick(roomId: string, who: string, flags: AdminFlags): Promise<void> {
  const admin = await AdminClient.open(flags);
  const room = await admin.call<AdminRoom>('GET', roomPath(roomId));
  const exact = room.members.filter(({ id, name, identity }) =>
    [`${id}`, `#${id}`, name, identity].includes(who.trim()),
  );
  const matches = exact.length > 0 ? exact : room.members.filter(({ name }) => isTypedAs(name, who));
  const byNumber = matches.find(({ id }) => `#${id}` === who.trim());
  if (!byNumber && matches.length !== 1) {
    const problem =
      matches.length === 0 ? `nobody in that room is "${who}"` : `"${who}" could be several: give '#NUMBER'`;
    throw new Failure(`${problem}\n${memberTable(room)}`.trimEnd());
  }
  const member = byNumber ?? matches[0];
  await admin.call('POST', `${roomPath(room.id)}/kick`, { memberId: member.id });
  print(flags, { room: room.id, member }, `Removed ${member.name} from ${room.id}.`);
}

export async function close(roomId: string, flags: AdminFlags): Promise<void> {
  const admin = await AdminClient.open(flags);
  const room = await admin.call<AdminRoom>('POST', `${roomPath(roomId)}/close`);
  print(flags, room, `Closed ${room.id}.`);
}

export async function exportWorld(roomId: string, given: string | undefined, flags: AdminFlags): Promise<void> {
  const admin = await AdminClient.open(flags);
  const world = await admin.call<{ record: { id: string } }>('GET', `${roomPath(roomId)}/export`);
  const { id } = world.record;
  if (given === '-') return console.log(JSON.stringify(world));
  const file = given ?? `${id}.world`;
  // It holds whatever the rules hide from players.
  await writeFile(file, JSON.stringify(world), { flag: 'wx', mode: 0o600 }).catch((error: NodeJS.ErrnoException) => {
    throw new Failure(error.code === 'EEXIST' ? `${file} exists already: name another file` : error.message);
  });
  print(flags, { room: id, file }, `Wrote ${file}. The world stays here too, until you close it.`);
}

export async function importWorld(file: string, flags: AdminFlags): Promise<void> {
  let world: object;
  try {
    const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file));
    world = JSON.parse(new TextDecoder().decode(bytes)) as object;
  } catch (error) {
    throw new Failure(
      error instanceof SyntaxError ? `${file} is not a whole file from \`roomkeep export\`` : (error as Error).message,
    );
  }
  const room = await (await AdminClient.open(flags)).call<AdminRoom>('POST', 'rooms/import', world);
  print(flags, room, `The world "${room.key}" of ${room.game} is now room ${room.id}.`);
}

export async function drain(hostId: string | undefined, flags: AdminFlags & { wait?: boolean }): Promise<void> {
  const admin = await AdminClient.open(flags);
  const hosts = await liveHosts(admin);
  if (!hostId && hosts.length !== 1) throw new Failure(`name the host to drain\n${hostTable(hosts)}`);
  const id = hostId ? (hosts.find((host) => isTypedAs(host.id, hostId))?.id ?? hostId.trim()) : hosts[0].id;
  await admin.call('POST', `hosts/${encodeURIComponent(id)}/drain`);
  if (flags.wait) await untilDrained(admin, id);
  const status = flags.wait ? 'drained' : 'draining';
  print(flags, { host: id, status }, `${id} is ${status}, and takes no new rooms.`);
}

export async function deliveries(roomId: string | undefined, flags: AdminFlags & { retry?: boolean }): Promise<void> {
  const admin = await AdminClient.open(flags);
  const room = roomId?.trim().toLowerCase();
  if (flags.retry) {
    const { retried } = await admin.call<{ retried: number }>('POST', 'deliveries/retry', { room });
    return print(flags, { retried }, `Results that are tried again now: ${retried}.`);
  }
  if (room) throw new Failure("add --retry to send that room's result again");
  const answer = await admin.call<AdminDeliveries>('GET', 'deliveries');
  const time = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, '');
  const rows = answer.deliveries.map((it) => [it.room, it.game, time(it.endedAt), time(it.nextAttemptAt)]);
  const more = answer.total > rows.length ? `\nand ${answer.total - rows.length} more` : '';
  const text = table(['ROOM', 'GAME', 'ENDED', 'NEXT ATTEMPT'], rows) + more;
  print(flags, answer, rows.length > 0 ? text : 'No results wait to be delivered.');
}

export async function recover(flags: AdminFlags): Promise<void> {
  const location = locationOf(flags);
  if (!location.redisUrl && !existsSync(location.dataDir)) {
    throw new Failure(`there is no ${location.dataDir}: give the server's --data-dir or --redis`);
  }
  try {
    const directory = await openDirectory({ ...location, log: pino(process.stderr) });
    // Hosts that are still running write their rooms again meanwhile.
    while (!(await directory.isSettled())) await sleep(POLL_MS);
    const counts = await directory.forgetStaleRooms().finally(() => directory.close());
    print(flags, counts, `Matches forgotten: ${counts.forgotten}. Persistent rooms kept asleep: ${counts.asleep}.`);
  } catch (error) {
    throw new Failure((error as Error).message);
  }
}

/** A host that is not listed may only be out of touch, with its rooms still on it. */
async function untilDrained(admin: AdminClient, id: string): Promise<void> {
  for (let seenAtMs = performance.now(); ; await sleep(POLL_MS)) {
    const host = (await liveHosts(admin)).find((host) => host.id === id);
    if (host?.draining && host.rooms === 0) return;
    if (host) seenAtMs = performance.now();
    else if (performance.now() - seenAtMs > MISSING_HOST_MS) throw new Failure(`${id} vanished before it was empty`);
  }
}

function roomTable(rooms: AdminRoom[]): string {
  return table(
    ['ROOM', 'GAME', 'STATE', 'ACCESS', 'PLAYERS', 'TICK', 'MS/TICK', 'HOST', 'UDP', 'NAME'],
    rooms.map(({ stats, ...room }) => [
      room.id,
      room.game,
      room.endReason ?? (room.asleep ? 'asleep' : room.state),
      room.private ? 'private' : room.hasPassword ? 'password' : 'public',
      `${room.players}/${room.maxPlayers}`,
      stats?.tick ?? '-',
      stats?.ticks ? ((1000 * stats.tickSeconds) / stats.ticks).toFixed(2) : '-',
      room.host,
      room.udpPort,
      room.name,
    ]),
  );
}

function sleeperTable(rooms: AdminRoom[]): string {
  return table(
    ['ROOM', 'GAME', 'BUILD', 'KEY', 'NAME'],
    rooms.map(({ id, game, build, key = '-', name }) => [id, game, build, key, name]),
  );
}

function memberTable({ members }: AdminRoom): string {
  if (members.length === 0) return '';
  return table(
    ['MEMBER', 'PLAYER', 'CONNECTED', 'IDENTITY', 'NAME'],
    members.map(({ id, player, connected, identity = '-', name }) => {
      return [`#${id}`, player || 'spectator', connected ? 'yes' : 'no', identity, name];
    }),
  );
}

function hostTable(hosts: AdminHost[]): string {
  return table(
    ['HOST', 'STATE', 'ROOMS', 'HEADROOM', 'ADDRESS'],
    hosts.map(({ id, draining, headroom, rooms, maxRooms, address }) => {
      const state = draining ? 'draining' : headroom > 0 ? 'open' : 'full';
      return [id, state, `${rooms}/${maxRooms}`, `${Math.round(100 * headroom)}%`, address];
    }),
  );
}
