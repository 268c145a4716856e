// Plays a match through the installed package, and prints its scores as the client and the server's hook had them.
import { connect } from 'roomkeep/client';
import { startServer, type Room } from 'roomkeep/server';
import game from './sprint/rules.js';

let onResult!: (room: Room) => void;
const announced = new Promise<Room>((resolve) => (onResult = resolve));
const first = Number(process.argv[2]);
const server = await startServer({
  games: ['sprint'],
  port: 0,
  bind: '127.0.0.1',
  udpPorts: { first, last: first + 99 },
  logLevel: 'silent',
  hooks: { onResult },
});

const lobby = connect(server.url);
const runner = await lobby.quickJoin('sprint', { name: 'Runner', game, transport: 'udp' });
await lobby.quickJoin('sprint', { name: 'Idler', game, transport: 'ws' });
runner.setInput({ run: 1 });
await new Promise((resolve) => runner.on('closed', resolve));

const results = [runner.result, (await announced).result];
console.log(JSON.stringify(results.map((result) => result?.players.map(({ score }) => score))));
await server.close();
