// A compose project of its own, and ways to look into it.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const PROJECT = 'roomkeep-trial';

async function run([program, ...args], env) {
  const options = { cwd: ROOT, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)(program, args, options)).stdout.trim();
}

export const docker = (...args) => run(['docker', ...args]);

const COMPOSE = await docker('compose', 'version').then(
  () => ['docker', 'compose'],
  () => ['docker-compose'],
);

export class Cluster {
  #files;
  #env;

  constructor({ overrides, env }) {
    const files = ['docker-compose.yml', ...overrides.map((name) => `infra/compose.${name}.yml`)];
    this.hasFront = overrides.includes('tls');
    this.#files = files.flatMap((file) => ['-f', file]);
    this.#env = { LOBBY_PORT: '8080', PROMETHEUS_PORT: '9090', GRAFANA_PORT: '3000', ...env };
  }

  compose(...args) {
    return run([...COMPOSE, '-p', PROJECT, ...this.#files, ...args], this.#env);
  }

  /** What `docker inspect` says of each running container. */
  async containers(service) {
    const labels = [`project=${PROJECT}`, ...(service ? [`service=${service}`] : [])];
    const ids = await docker('ps', '-q', ...labels.map((label) => `--filter=label=com.docker.compose.${label}`));
    return JSON.parse(await docker('inspect', ...ids.split('\n')));
  }

  /** An operator's command, in a lobby, where it finds the admin token by itself. */
  async roomkeep(...args) {
    const [lobby] = await this.containers('lobby');
    return JSON.parse(await docker('exec', lobby.Id, 'roomkeep', ...args, '--json'));
  }

  /** The value of a query that has one. */
  async prometheus(query) {
    const response = await fetch(`http://127.0.0.1:9090/api/v1/query?${new URLSearchParams({ query })}`);
    return Number((await response.json()).data.result[0]?.value[1]);
  }
}
