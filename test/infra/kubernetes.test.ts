// No cluster is run: the manifests are checked against Kubernetes's schemas, and their settings against the code.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { readSettings, unknownVariables } from '../../apps/cli/src/flags.js';
import { checkSettings } from '../../packages/server/app/src/options.js';
import { tempFolder } from '../support/cluster.js';
import { fromRoot, startTestServer } from '../support/server.js';

const read = (path: string) => readFileSync(fromRoot(`infra/${path}`), 'utf8');
const FOLDERS = ['kubernetes', 'kubernetes/monitoring'];
const kustomizationIn = (folder: string) => parse(read(`${folder}/kustomization.yaml`));
const objects = FOLDERS.flatMap((folder) =>
  kustomizationIn(folder).resources.flatMap((file) =>
    parseAllDocuments(read(`${folder}/${file}`)).map((it) => it.toJS()),
  ),
);
const named = (kind: string, name: string) => objects.find((it) => it.kind === kind && it.metadata.name === name);

function nodeOf(role: string) {
  const { template, selector, strategy } = named('Deployment', role).spec;
  const [container] = template.spec.containers;
  const shared = kustomizationIn('kubernetes').configMapGenerator[0].literals.map((text) => text.split('='));
  const own = container.env.map(({ name, value = '10.0.0.7' }) => [name, value]);
  const variables = { ROOMKEEP_REDIS: 'redis://redis', ...Object.fromEntries([...shared, ...own]) };
  const settings = checkSettings(readSettings([], {}, variables));
  return { pod: template.spec, labels: template.metadata.labels, selector, strategy, container, variables, settings };
}

it('every manifest is listed in its kustomization', () => {
  for (const folder of FOLDERS) {
    const files = readdirSync(fromRoot(`infra/${folder}`)).filter((file) => file.endsWith('.yaml'));
    expect(files.sort()).toEqual([...kustomizationIn(folder).resources, 'kustomization.yaml'].sort());
  }
});

describe("Kubernetes's schemas", () => {
  /** A schema lets an unknown field pass, so this returns the fields that the validator never looked at. */
  async function unknownFields(object) {
    const { apiVersion, kind } = object;
    const library = apiVersion.includes('coreos') ? '@kubernetes-models/prometheus-operator' : 'kubernetes-models';
    const { [kind]: Model } = await import(`${library}/${apiVersion}/${kind}`);
    const unread = new Set<string>();
    function watched(value, path: string) {
      if (typeof value !== 'object') return value;
      const copy = Array.isArray(value) ? [] : {};
      for (const key of Object.keys(value)) {
        const child = watched(value[key], `${path}.${key}`);
        unread.add(`${path}.${key}`);
        Object.defineProperty(copy, key, { enumerable: true, get: () => (unread.delete(`${path}.${key}`), child) });
      }
      return copy;
    }
    Model.prototype.validate.call(watched(object, ''));
    return [...unread];
  }

  it.each(objects.map((object) => [object.kind, object.metadata.name, object]))(
    'accept the %s %s',
    async (_kind, _name, object) => expect(await unknownFields(object)).toEqual([]),
  );

  it('refuse a wrong type, and a misspelt field is noticed', async () => {
    const budget = named('PodDisruptionBudget', 'host');
    await expect(unknownFields({ ...budget, spec: { selector: 'host' } })).rejects.toThrow('selector');
    expect(await unknownFields({ ...budget, spec: { maxUnavalable: 1 } })).toEqual(['.spec.maxUnavalable']);
  });
});

describe.each(['lobby', 'host'])('the %s', (role) => {
  it('has settings that the server knows, and the port that it listens on', () => {
    const { container, variables, settings } = nodeOf(role);
    const inCommand = (container.command ?? []).join(' ').match(/ROOMKEEP_\w+/g) ?? [];
    expect(unknownVariables({ ...variables, ...Object.fromEntries(inCommand.map((name) => [name, ''])) })).toEqual([]);
    expect(settings.role).toBe(role);
    expect(container.ports).toMatchObject([{ name: 'http', containerPort: settings.port }]);
  });

  it('is what its budget, its autoscaler and the monitor select, and starts a new pod before it stops an old one', () => {
    const { labels, selector, strategy } = nodeOf(role);
    const monitor = named('PodMonitor', 'roomkeep').spec;
    expect([selector, named('PodDisruptionBudget', role).spec.selector]).toEqual(
      Array(2).fill({ matchLabels: labels }),
    );
    expect(labels).toMatchObject({ ...monitor.selector.matchLabels, [monitor.jobLabel]: role });
    expect(named('HorizontalPodAutoscaler', role).spec.scaleTargetRef.name).toBe(role);
    expect(strategy.rollingUpdate.maxUnavailable).toBe(0);
  });
});

it('the probes and the monitor ask for paths that the server answers', async (test) => {
  const server = await startTestServer({ webrtc: false });
  test.onTestFinished(server.stop);
  const probes = ['lobby', 'host'].flatMap((role) => {
    const { startupProbe, livenessProbe, readinessProbe } = nodeOf(role).container;
    expect(readinessProbe.httpGet.path).toBe('/readyz');
    return [startupProbe.httpGet, livenessProbe.httpGet, readinessProbe.httpGet];
  });
  for (const { path, port } of [...probes, ...named('PodMonitor', 'roomkeep').spec.podMetricsEndpoints]) {
    expect([path, port, (await server.get(path)).status]).toEqual([path, 'http', 200]);
  }
});

it('a host has time to drain, and a UDP port for each room beside those of its gateways', () => {
  const { pod, settings } = nodeOf('host');
  const { drainTimeout, udpPorts, webrtcPort, maxRooms } = settings;
  expect(pod.terminationGracePeriodSeconds).toBeGreaterThan(drainTimeout + 5);
  expect(udpPorts.last - udpPorts.first + 1).toBeGreaterThanOrEqual(maxRooms);
  expect(webrtcPort.last).toBeLessThan(udpPorts.first);
  expect(readFileSync(fromRoot('docs/kubernetes.md'), 'utf8')).toContain(`${webrtcPort.first}-${udpPorts.last}`);
});

it('the ingress leads to the lobbies, but for the paths that Caddy refuses too', () => {
  const { paths } = named('Ingress', 'roomkeep').spec.rules[0].http;
  const leadingTo = (name: string) =>
    paths.filter(({ backend }) => backend.service.name === name).map(({ path }) => path);
  const refused = /@inside path (.*)/.exec(read('Caddyfile'))![1].replaceAll('/*', '').split(' ');
  expect(new Set(leadingTo('nowhere'))).toEqual(new Set(refused));
  expect(leadingTo('lobby')).toEqual(['/']);
  expect(named('Service', 'lobby').spec.selector).toEqual(nodeOf('lobby').labels);
});

it.for([
  ['external address', ['InternalIP', 'ExternalIP'], 'address of ExternalIP'],
  ['own address where it has no other', ['Hostname', 'InternalIP'], 'address of InternalIP'],
])("a host is given its node's %s", async ([, types, expected], test) => {
  const folder = tempFolder(test);
  const node = { status: { addresses: types.map((type) => ({ type, address: `address of ${type}` })) } };
  const api = `globalThis.fetch = async (url, { headers }) =>
    url === 'https://api:443/api/v1/nodes/node-1' && headers.authorization === 'Bearer secret'
      ? Response.json(${JSON.stringify(node)})
      : new Response('', { status: 403 });`;
  writeFileSync(join(folder, 'api.mjs'), api);
  writeFileSync(join(folder, 'token'), 'secret');
  const env = { KUBERNETES_SERVICE_HOST: 'api', KUBERNETES_SERVICE_PORT: '443', NODE_NAME: 'node-1' };
  const args = ['--import=./api.mjs', fromRoot('infra/kubernetes/public-address.mjs'), '.', 'address'];
  await promisify(execFile)(process.execPath, args, { cwd: folder, env });
  expect(readFileSync(join(folder, 'address'), 'utf8')).toBe(expected);
});
