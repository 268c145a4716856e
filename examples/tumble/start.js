// Starts the two halves, each on its own origin: the game's server, and Vite with the front end.
import { startServer } from 'roomkeep/server';
import { createServer } from 'vite';

const server = await startServer({ games: ['.'], port: Number(process.env.PORT ?? 8080), logLevel: 'warn' });
process.env.VITE_SERVER_URL = `http://localhost:${server.port}`;
const vite = await (await createServer()).listen();
console.log(`Play at ${vite.resolvedUrls.local[0]}`);

// Closing saves the running matches, which go on at the next start.
process.on('SIGINT', () => server.close().then(() => process.exit()));
