// Answers lobbies' creates and joins for every stand-in host, with the real seat rules and the real writes. It has a
// process of its own, so that an answer does not wait behind 250 hosts' traffic as it would on no real host.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { pino } from 'pino';
import { ApiError } from '#core/api';
import { applyCommand, NO_MEMBERS, type RoomCommand } from '#core/seats';
import { openDirectory, REFUSED_STATUS, type NewRoom, type RoomRecord } from '#server/cluster';
import type { StandInConfig } from './stand-ins.js';

const TIMEOUTS = { seatTimeoutMs: 600_000, rejoinTimeoutMs: 600_000, emptyTimeoutMs: 600_000 };

const { redisUrl, answererUrl, sample }: StandInConfig = JSON.parse(process.argv[2]);
const directory = await openDirectory({ dataDir: '', redisUrl, log: pino({ enabled: false }) });
const rooms = new Map<string, RoomRecord>();

async function store(record: RoomRecord): Promise<RoomRecord> {
  rooms.set(record.id, record);
  await directory.writeRoom(record);
  return record;
}

async function create(host: string, request: NewRoom): Promise<RoomRecord> {
  const record = { ...sample.record, ...NO_MEMBERS, ...request, host, createdAtMs: Date.now() };
  await directory.claimRoom(record);
  return store(record);
}

async function handleCommand({ roomId, command }: { roomId: string; command: RoomCommand }) {
  const { room, admitted } = applyCommand(rooms.get(roomId)!, command, performance.now(), TIMEOUTS);
  return { room: await store({ ...room, revision: room.revision + 1 }), tickets: admitted };
}

createServer((request, response) => {
  const [, host, , method] = request.url!.split('/');
  json(request)
    .then<unknown>((body) =>
      method === 'create' ? create(host, body as NewRoom) : method === 'command' && handleCommand(body as never),
    )
    .then(
      (value) => response.end(JSON.stringify({ value })),
      (error: Error) => {
        const refusal = error instanceof ApiError ? error : new ApiError('internal', error.message);
        response.writeHead(REFUSED_STATUS).end(JSON.stringify(refusal));
      },
    );
}).listen(Number(new URL(answererUrl).port), '127.0.0.1', () => process.send!('ready'));
