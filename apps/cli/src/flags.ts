// The flags of `roomkeep serve`, and how their text is read. The server checks the values and holds the defaults.
import { homedir } from 'node:os';
import { delimiter } from 'node:path';
import type { ServerOptions, SettingName } from '#server/app';
import { Failure } from './terminal.js';

interface Flag {
  readonly name: Exclude<SettingName, 'games' | 'rateLimit' | 'webrtc'>;
  readonly value: string;
  readonly help: string;
  /** Text that makes no sense comes out as a value that the server refuses, in its own words. */
  read?(text: string): unknown;
}

type Variables = Readonly<Record<string, string | undefined>>;

const lowerCase = (text: string): string => text.toLowerCase();
const number = (text: string): number => (/^\d*\.?\d+$/.test(text) ? Number(text) : NaN);
const withoutBrackets = (text: string): string => text.replace(/^\[(.*)\]$/, '$1');
const addresses = (text: string): string[] =>
  asBoolean(text) === false
    ? []
    : lowerCase(text)
        .split(/[\s,]+/)
        .filter(Boolean);
/** Expands `~`, which no shell does in a file of variables, or after `=`. */
export const withHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, () => homedir());
const hostOfUrl = (text: string): string => withoutBrackets(text.replace(/^https?:\/\//i, '').replace(/\/+$/, ''));

function seconds(text: string): number {
  const [, amount = '', unit = 's'] = /^(\S+?) *(ms|s|m|h)?$/.exec(lowerCase(text)) ?? [];
  return number(amount) * { ms: 0.001, s: 1, m: 60, h: 3600 }[unit as 's'];
}

function portRange(text: string): { first: number; last: number } {
  const [, first = '', last = first] = /^(\d+)(?:\s*(?:\p{Pd}|\.\.|:)\s*(\d+))?$/u.exec(text) ?? [];
  return { first: number(first), last: number(last) };
}

function asBoolean(text: string): boolean | undefined {
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  return /^(0|false|no|off|none)$/i.test(text) ? false : undefined;
}

export const FLAGS: readonly Flag[] = [
  { name: 'port', value: 'number', help: 'for HTTP (default: 8080)', read: number },
  { name: 'bind', value: 'address', help: 'to listen on (default: all interfaces)', read: withoutBrackets },
  { name: 'basePath', value: 'path', help: 'where a proxy serves the page and the API, such as /play' },
  { name: 'urlFile', value: 'file', help: 'gets the URL once the server is ready, for --port 0', read: withHome },
  { name: 'udpBind', value: 'address', help: 'for rooms to listen on (default: as --bind)', read: withoutBrackets },
  { name: 'udpPorts', value: 'range', help: 'one for each room (default: 8081-8180)', read: portRange },
  {
    name: 'webrtcPort',
    value: 'range',
    help: 'UDP, for browsers; one for each gateway (default: as --port)',
    read: portRange,
  },
  { name: 'publicHost', value: 'name', help: 'where UDP and WebRTC clients find this machine', read: hostOfUrl },
  { name: 'maxRooms', value: 'number', help: 'on this host (default: 100)', read: number },
  {
    name: 'matchesPerThread',
    value: 'number',
    help: 'trades isolation for density; auto lets cheap matches share (default: 1)',
    read: (text) => (lowerCase(text) === 'auto' ? 'auto' : number(text)),
  },
  {
    name: 'dataDir',
    value: 'folder',
    help: 'for checkpoints, replays and builds (default: .roomkeep)',
    read: withHome,
  },
  { name: 'redis', value: 'url', help: 'makes this process part of a cluster' },
  { name: 'role', value: 'role', help: 'all, lobby or host (default: all)', read: lowerCase },
  { name: 'seatTimeout', value: 'seconds', help: 'for a seat that was never used (default: 15)', read: seconds },
  { name: 'rejoinTimeout', value: 'seconds', help: "for a dropped player's seat (default: 60)", read: seconds },
  { name: 'emptyTimeout', value: 'seconds', help: 'for a room with no seat taken (default: 30)', read: seconds },
  { name: 'drainTimeout', value: 'seconds', help: 'for moving rooms away before an exit (default: 30)', read: seconds },
  { name: 'keepDays', value: 'days', help: 'how long results and replays are kept (default: 7)', read: number },
  { name: 'keepMegabytes', value: 'megabytes', help: 'how much of replays is kept (default: 256)', read: number },
  { name: 'trustProxy', value: 'addresses', help: 'whose forwarded headers to believe', read: addresses },
  { name: 'adminToken', value: 'token', help: 'default: one made at the first start' },
  { name: 'jwtSecret', value: 'secret', help: 'players need a JWT signed with this' },
  { name: 'jwksUrl', value: 'url', help: 'players need a JWT signed with one of these keys' },
  { name: 'jwtIssuer', value: 'issuer', help: "the tokens' iss" },
  { name: 'jwtAudience', value: 'audience', help: "the tokens' aud, or else client_id or azp; several with commas" },
  { name: 'webhookUrl', value: 'url', help: 'where to send results' },
  { name: 'webhookSecret', value: 'secret', help: 'signs them' },
  { name: 'logLevel', value: 'level', help: 'debug, info, warn, error or silent (default: info)', read: lowerCase },
];

export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
export const variableOf = (name: string): string => `ROOMKEEP_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

/** What Kubernetes sets for a Service, which may be named `roomkeep`: `ROOMKEEP_PORT=tcp://…` and the like. */
const SERVICE_LINK = /_PORT=(tcp|udp|sctp):\/\/|^\w+_(SERVICE_(HOST|PORT)|PORT_\d+_(TCP|UDP|SCTP))\w*=/;

/** The variables that are set and meant for Roomkeep, by their names in capitals. */
function ownVariables(variables: Variables): Map<string, string> {
  const found = new Map<string, string>();
  for (const [key, text = ''] of Object.entries(variables)) {
    // `node --env-file` leaves a byte order mark, or the lines after one that has only spaces, in the next name.
    const name = /^\s*(?:export\s+)?(ROOMKEEP_.*?)\s*$/im.exec(key)?.[1].toUpperCase();
    // `docker run --env-file` leaves quotes on, and Compose passes a variable that is not set as an empty one.
    const value = text.trim().replace(/^(["'])\s*(.*?)\s*\1$/, '$2');
    if (!name || !value || SERVICE_LINK.test(`${name}=${value}`)) continue;
    if (key === name || !found.has(name)) found.set(name, value);
  }
  return found;
}

export const variable = (name: string, variables: Variables = process.env): string | undefined =>
  ownVariables(variables).get(variableOf(name));

/** Variables that look meant for Roomkeep, but that nothing reads. */
export function unknownVariables(variables: Variables): string[] {
  const known = [
    ...FLAGS.map(({ name }) => name),
    'games',
    'rateLimit',
    'noRateLimit',
    'webrtc',
    'noWebrtc',
    'url',
  ].map(variableOf);
  return [...ownVariables(variables).keys()].filter((name) => !known.includes(name));
}

/** A flag comes before its variable. */
export function readSettings(games: string[], flags: Record<string, unknown>, variables: Variables): ServerOptions {
  const settings = FLAGS.flatMap(({ name, read = (text) => text }) => {
    const text = (flags[name] as string | undefined)?.trim() || variable(name, variables);
    return text === undefined ? [] : [[name, read(text)]];
  });
  const listed = variable('games', variables)?.split(delimiter) ?? [];
  const isOn = (name: string, negation: string) =>
    flags[name] !== false && !(readSwitch(negation, variables) ?? readSwitch(name, variables) === false);
  return {
    ...Object.fromEntries(settings),
    games: games.length > 0 ? games : listed.map((folder) => withHome(folder.trim())).filter(Boolean),
    rateLimit: isOn('rateLimit', 'noRateLimit'),
    webrtc: isOn('webrtc', 'noWebrtc'),
  };
}

function readSwitch(name: string, variables: Variables): boolean | undefined {
  const text = variable(name, variables);
  if (text === undefined) return undefined;
  const value = asBoolean(text);
  if (value === undefined) throw new Failure(`${variableOf(name)} must be true or false`);
  return value;
}
