// Starts Realm: the database, a Roomkeep server, and a sign-in page that gives each browser an account.
import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { createServer } from 'node:http';
import { startServer } from 'roomkeep/server';
import { realmHooks, WORLD_KEY } from './hooks.js';
import { Inventories } from './inventories.js';

const DATA_DIR = process.env.REALM_DATA_DIR ?? '.roomkeep/realm';
const PORT = Number(process.env.REALM_PORT ?? 8080);
const COOKIE_KEPT_SECONDS = 400 * 86_400;

await mkdir(DATA_DIR, { recursive: true });
const inventories = await Inventories.open(`${DATA_DIR}/inventories`);
const server = await startServer({
  games: ['examples/realm'],
  port: PORT,
  dataDir: DATA_DIR,
  hooks: realmHooks(inventories),
});

// A cookie holds for every port of its host, so the lobby is sent it too.
const signInPage = createServer(({ headers }, response) => {
  const host = (headers.host ?? 'localhost').replace(/:\d+$/, '');
  const cookie = `realm=${randomUUID()}; Max-Age=${COOKIE_KEPT_SECONDS}; HttpOnly; SameSite=Lax`;
  response
    .writeHead(302, {
      location: `http://${host}:${PORT}/world/realm/${WORLD_KEY}`,
      ...(!/\brealm=/.test(headers.cookie ?? '') && { 'set-cookie': cookie }),
    })
    .end();
}).listen(PORT + 1);
server.log.info(`To play, open http://localhost:${PORT + 1}`);

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    signInPage.close();
    await server.close();
    await inventories.close();
  });
}
