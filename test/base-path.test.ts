import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { connect as connectTcp } from 'node:net';
import { connect } from 'roomkeep/client';
import { expect, it, onTestFinished } from 'vitest';
import { createRoom, describeInBrowser, viewMounted } from './support/browser.js';
import { scratchGames } from './support/rules.js';
import { startTestServer } from './support/server.js';

/** A WebAssembly module whose one function, `f`, returns 42. */
const WASM = '0,97,115,109,1,0,0,0,1,5,1,96,0,1,127,3,2,1,0,7,5,1,1,102,0,0,10,6,1,4,0,65,42,11';
const game = scratchGames()({
  top: `export const about = { title: 'Answer' };
    export const { f } = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.of(${WASM}))).exports;`,
  body: 'w.match.n = f();',
  files: {
    'view.ts': `import { f } from './rules.js';
      export default ({ container }) => {
        const line = container.appendChild(document.createElement('p'));
        return { draw: (w) => void (line.textContent = 'server ' + w.match.n + ', page ' + f()), destroy() {} };
      };`,
  },
});

async function serveUnderPlay() {
  const server = await startTestServer({ games: [game], basePath: '/play/' });
  onTestFinished(server.stop);
  return server;
}

/** Passes on what lies under /play/, less that prefix, and notes any other request. */
async function startProxy(port: number) {
  const strays: string[] = [];
  const proxy = createServer((request, response) => {
    const { url = '', method, headers } = request;
    if (!url.startsWith('/play/')) return void (strays.push(url), response.writeHead(404).end());
    const target = { host: '127.0.0.1', port, path: url.slice('/play'.length), method, headers };
    const upstream = forward(target, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
    request.pipe(upstream.on('error', () => response.destroy()));
  });
  proxy.on('upgrade', ({ url, headers }, socket) => {
    const upstream = connectTcp(port, '127.0.0.1').on('error', () => socket.destroy());
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url!.slice('/play'.length)} HTTP/1.1\r\n${lines.join('')}\r\n`);
    socket
      .on('error', () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return { url: `http://127.0.0.1:${proxy.address().port}/play/`, strays };
}

it('serves the API under its base path, and its metrics only at the root', async () => {
  const server = await serveUnderPlay();
  const lobby = connect(`${server.url}/play`);
  const [{ id }] = await lobby.games();
  await (await lobby.quickJoin(id, { name: 'Ada', transport: 'ws' })).leave();
  expect((await server.get('/play?utm=x')).text).toContain('<base href="/play/"');
  expect((await server.get('/play/openapi.json')).body.servers).toEqual([{ url: '/play' }]);
  const paths = ['/metrics', '/readyz', '/play/metrics', '/play/%6detrics', '/playground'];
  expect(await Promise.all(paths.map(async (path) => (await server.get(path)).status))).toEqual([
    200, 200, 404, 404, 404,
  ]);
});

describeInBrowser('behind a proxy at /play/', (open) => {
  it('the page invites, plays rules with WebAssembly, and reloads into its seat', async () => {
    const proxy = await startProxy((await serveUnderPlay()).port);
    const page = await open(proxy.url);
    expect(await createRoom(page, 'Answer')).toMatch(/\/play\/join\/\w+/);
    await page.getByRole('button', { name: /^Start/ }).click();
    await viewMounted(page);
    await page.reload();
    await page.getByText('server 42, page 42').waitFor();
    expect(proxy.strays).toEqual([]);
  });
});
