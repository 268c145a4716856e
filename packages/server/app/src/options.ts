import type { Logger } from 'pino';
import { z } from 'zod';
import type { Report, Room } from '#core/api';
import type { LobbyHooks } from '#server/lobby';
import {
  MAX_TIMEOUT_SECONDS,
  MIN_ADMIN_TOKEN_LENGTH,
  MIN_JWT_SECRET_BYTES,
  MIN_WEBHOOK_SECRET_BYTES,
} from './limits.js';
import { NAMED_RANGES } from './proxies.js';
import { webhookKey } from './webhook.js';

export interface Hooks extends LobbyHooks {
  /** Called at least once for each room that ends, by its host, and again later until it resolves. */
  onResult?(room: Room): void | Promise<void>;
  /** Called at least once for each report, by its room's host, in the room's order, and again until it resolves. */
  onReport?(report: Report): void | Promise<void>;
  /** Answers the text to send, or nothing to drop the line. Called by the room's host. */
  filterChat?(line: { identity?: string; room: Room; text: string }): string | undefined | Promise<string | undefined>;
}

const whole = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.int({ error }).min(min, error).max(max, error);
};
const amount = (unit: string, max: number) => {
  const error = `must be a number of ${unit} from 0 to ${max}`;
  return z.number({ error }).min(0, error).max(max, error);
};
const seconds = amount('seconds', MAX_TIMEOUT_SECONDS);
const someSeconds = seconds.positive('must be more than 0');
const oneOf = <const T extends string[]>(...values: T) => z.enum(values, `must be one of ${values.join(', ')}`);
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });
const hostName = z.union([z.ipv6(), z.hostname()], 'must be a host name or an IP address, with no scheme or port');

const portRange = z
  .object({ first: whole(1, 65535), last: whole(1, 65535) })
  .refine(({ first, last }) => first <= last, 'must have its lower port first');

const proxy = z.union(
  [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6(), z.enum(['loopback', 'private']).transform((name) => NAMED_RANGES[name])],
  'must be IP addresses, ranges such as 10.0.0.0/8, "loopback" or "private"',
);

/** Probes and other nodes call these at the root, whatever the base path. */
const RESERVED_PATH = /^\/(api|internal|metrics|healthz|readyz)(\/|$)/;

const Settings = z.strictObject({
  /** Folders. Default: the bundled games. */
  games: z.array(z.string()).default([]),
  port: whole(0, 65535).default(8080),
  bind: hostName.optional(),
  /** Read as `/play`, or as nothing for the root. */
  basePath: z
    .string()
    .transform((path) => `/${path}/`.replace(/\/+/g, '/').slice(0, -1))
    .refine(
      (path) => /^(\/[\w~-][\w.~-]*)*$/.test(path),
      'must be a path such as /play, of letters, digits and - _ . ~',
    )
    .refine((path) => !RESERVED_PATH.test(path), "must not begin with one of the server's own, such as /api")
    .default(''),
  urlFile: z.string().min(1).optional(),
  udpBind: hostName.optional(),
  udpPorts: portRange.default({ first: 8081, last: 8180 }),
  webrtc: z.boolean().default(true),
  /** Default: the number of the HTTP port. A range allows that many gateways. */
  webrtcPort: z
    .preprocess(
      (given: number | z.input<typeof portRange>) =>
        typeof given === 'number' ? { first: given, last: given } : given,
      portRange,
    )
    .optional(),
  publicHost: hostName.optional(),
  maxRooms: whole(1, 65535).default(100),
  matchesPerThread: z
    .union([z.literal('auto'), whole(1, 1000)], 'must be auto, or a whole number from 1 to 1000')
    .default(1),
  dataDir: z.string().min(1).default('.roomkeep'),
  redis: z.string().optional(),
  role: oneOf('all', 'lobby', 'host').default('all'),
  seatTimeout: someSeconds.default(15),
  rejoinTimeout: seconds.default(60),
  emptyTimeout: someSeconds.default(30),
  drainTimeout: seconds.default(30),
  keepDays: amount('days', 36_500).default(7),
  keepMegabytes: amount('megabytes', 1e9).optional(),
  rateLimit: z.boolean().default(true),
  trustProxy: z
    .array(proxy)
    .transform((ranges) => ranges.flat())
    .refine((ranges) => !ranges.some((range) => range.endsWith('/0')), 'must not take in every address')
    .default([]),
  adminToken: z
    .string()
    .regex(/^[!-~]*$/, 'must be ASCII with no spaces, to fit in a header')
    .min(MIN_ADMIN_TOKEN_LENGTH, `must be at least ${MIN_ADMIN_TOKEN_LENGTH} characters`)
    .optional(),
  jwtSecret: z
    .string()
    .refine(
      (secret) => Buffer.byteLength(secret) >= MIN_JWT_SECRET_BYTES,
      `must be at least ${MIN_JWT_SECRET_BYTES} bytes`,
    )
    .optional(),
  jwksUrl: httpUrl.optional(),
  jwtIssuer: z.string().min(1).optional(),
  jwtAudience: z.string().min(1).optional(),
  webhookUrl: httpUrl.refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), 'must not hold a user or a password').optional(),
  webhookSecret: z
    .string()
    .refine(
      // Standard Webhooks' own libraries refuse base64url, and base64 without its padding.
      (secret) =>
        z.base64().safeParse(secret.replace(/^whsec_/, '')).success &&
        webhookKey(secret).length >= MIN_WEBHOOK_SECRET_BYTES,
      `must be at least ${MIN_WEBHOOK_SECRET_BYTES} bytes in standard, padded base64, as from: openssl rand -base64 32`,
    )
    .optional(),
  logLevel: oneOf('trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent').default('info'),
});
export type Settings = z.output<typeof Settings>;
export type SettingName = keyof Settings;

/** The flags of `roomkeep serve`, in camel case. Timeouts are in seconds. */
export interface ServerOptions extends z.input<typeof Settings> {
  hooks?: Hooks;
  /** In place of the server's own logger. */
  log?: Logger;
}

/** Why the server cannot start with these settings. `explain` words it with the names by which they were given. */
export class SettingError extends Error {
  override readonly name = 'SettingError';

  constructor(readonly explain: (nameOf: (setting: SettingName) => string) => string) {
    super(explain((setting) => setting));
  }
}

/** Each setting is useless, or unsafe, without one of those after it. */
const NEEDS: [SettingName, ...SettingName[]][] = [
  ['jwtIssuer', 'jwtSecret', 'jwksUrl'],
  ['jwtAudience', 'jwtSecret', 'jwksUrl'],
  ['jwtSecret', 'jwtIssuer'],
  ['jwtSecret', 'jwtAudience'],
  ['jwksUrl', 'jwtIssuer'],
  ['jwksUrl', 'jwtAudience'],
  ['webhookUrl', 'webhookSecret'],
  ['webhookSecret', 'webhookUrl'],
];

export function checkSettings(given: z.input<typeof Settings>): Settings {
  const { data: settings, error } = Settings.safeParse(given);
  if (error) {
    const [{ path, message }] = error.issues;
    throw new SettingError((name) => (path.length > 0 ? `${name(path[0] as SettingName)} ${message}` : message));
  }
  for (const [setting, ...needed] of NEEDS) {
    if (!settings[setting] || needed.some((other) => settings[other])) continue;
    throw new SettingError((name) => `${name(setting)} needs ${needed.map(name).join(' or ')}`);
  }
  if (settings.jwtSecret && settings.jwksUrl) {
    throw new SettingError((name) => `give ${name('jwtSecret')} or ${name('jwksUrl')}, not both`);
  }
  if (settings.role !== 'all' && !settings.redis) {
    throw new SettingError((name) => `${name('role')} ${settings.role} needs ${name('redis')}`);
  }
  return settings;
}
