// Grafana is not run: its queries go straight to a real Prometheus, which watches a real cluster while bots play.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, type TestContext } from 'vitest';
import { startCluster, tempFolder } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { clientOf, fromRoot, spawnCommand } from '../support/server.js';

const read = (path: string) => readFileSync(fromRoot(`infra/${path}`), 'utf8');

/** With the shipped configuration, sped up, and told where the lobby is in place of Docker's DNS. */
async function startPrometheus(test: TestContext, program: string, lobbyPort: number) {
  const folder = tempFolder(test);
  const lobby = `127.0.0.1:${lobbyPort}`;
  const config = read('prometheus/prometheus.yml')
    .replace(/dns_sd_configs:\n.*/, `static_configs: [{ targets: ['${lobby}'] }]`)
    .replace('lobby:8080', lobby)
    .replace('alerts.yml', JSON.stringify(fromRoot('infra/prometheus/alerts.yml')))
    .replaceAll('5s', '1s');
  writeFileSync(join(folder, 'prometheus.yml'), config);
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', '--web.listen-address=127.0.0.1:0'];
  const child = spawn(program, flags, { cwd: folder });
  test.onTestFinished(async () => void (child.kill('SIGKILL') && (await once(child, 'exit'))));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await expect.poll(() => log).toContain('ready to receive web requests');
  const client = clientOf(`http://${/"Listening on".*?address=(\S+)/.exec(log)[1]}/api/v1/`);

  async function ask(path: string, parameters: Record<string, string> = {}) {
    const { body } = await client.get(`${path}?${new URLSearchParams(parameters)}`);
    expect(body.error, JSON.stringify(parameters)).toBeUndefined();
    return body.data;
  }
  const numbers = async (query: string) =>
    (await ask('query', { query })).result.map(({ value }) => Number(value[1])).filter(Number.isFinite);
  return { ask, numbers };
}
type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;

/** The variables and panels that would be empty, with each variable set to its first value or else to "All". */
async function emptyIn(name: string, all: boolean, { ask, numbers }: Prometheus) {
  const { templating, panels } = JSON.parse(read(`grafana/dashboards/${name}.json`));
  const values = { __rate_interval: '1m' };
  const fill = (text: string) => text.replace(/\$(\w+)/g, (_, variable) => values[variable]);
  for (const variable of templating.list) {
    const [, series, label] = /^label_values\((.+), (\w+)\)$/.exec(fill(variable.query));
    const [first] = await ask(`label/${label}/values`, { 'match[]': series });
    if (!first) return [variable.query];
    values[variable.name] = (all && variable.allValue) || first;
  }
  const queries: string[] = panels.flatMap(({ targets }) => targets.map(({ expr }) => fill(expr)));
  const answers = await Promise.all(queries.map(numbers));
  return queries.filter((_, index) => answers[index].length === 0);
}

describeWith('redis-server', 'watching a cluster', (redis) => {
  describeWith('prometheus', 'with Prometheus', (program) => {
    it('finds every host, and has data for every variable, panel and alert', async (test) => {
      const options = { games: [fromRoot('examples/drift')], maxRooms: 1, webrtc: true };
      const { lobby, hosts } = await startCluster(test, redis, 2, options);
      const prometheus = await startPrometheus(test, program, lobby.port);
      const bots = spawnCommand([
        'bots',
        `--url=${lobby.url}`,
        '--game=drift',
        '--rooms=2',
        '--players=1',
        '--seconds=120',
      ]);
      test.onTestFailed(() => void process.stderr.write(bots.output()));
      test.onTestFinished(() => void bots.child.kill('SIGKILL'));

      for (const { hostId } of hosts) await expect.poll(() => prometheus.numbers(`up{host="${hostId}"}`)).toEqual([1]);
      // The panels of requests show only what has happened since the first scrape.
      const withRefusal = async (name: string, all: boolean) => {
        await lobby.get('/api/games/unknown');
        return emptyIn(name, all, prometheus);
      };
      for (const name of ['cluster', 'room']) {
        for (const all of [true, false]) await expect.poll(() => withRefusal(name, all), { interval: 500 }).toEqual([]);
      }

      // The alerts' own tests make their series up, so they would not notice a wrong name or label.
      for (const series of read('prometheus/alerts.yml').match(/\b(roomkeep_\w+|up)(\{.*?\})?/g)) {
        expect(await prometheus.numbers(series), series).not.toEqual([]);
      }
    });
  });
});
