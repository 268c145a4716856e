// Writes the address at which players reach this node: its external one, or on a cluster that has none, its own.
//   node public-address.mjs ACCOUNT_FOLDER OUTPUT_FILE
import { readFileSync, writeFileSync } from 'node:fs';

const [account, output] = process.argv.slice(2);
const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, NODE_NAME: name } = process.env;
const response = await fetch(`https://${host.includes(':') ? `[${host}]` : host}:${port}/api/v1/nodes/${name}`, {
  headers: { authorization: `Bearer ${readFileSync(`${account}/token`, 'utf8')}` },
});
if (!response.ok) throw new Error(`Kubernetes answered ${response.status} for the node ${name}.`);

const { addresses } = (await response.json()).status;
const ofType = (wanted) => addresses.find(({ type }) => type === wanted)?.address;
writeFileSync(output, ofType('ExternalIP') ?? ofType('InternalIP'));
