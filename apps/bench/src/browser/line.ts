// A bad line between this process's network namespace, which has the server, and a new one for the browser.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { spawnChild } from '../processes.js';
import { fromRoot } from '../setting.js';

export const SERVER_ADDRESS = '10.77.0.1';
const CLIENT_ADDRESS = '10.77.0.2';

/** The same in both directions. */
export interface LineSettings {
  readonly rttMs: number;
  readonly loss: number;
  readonly kilobitsPerSecond?: number;
}

export interface LineReport {
  /** With its IPv4 header. */
  readonly largestUdpBytes: number;
  readonly downBytes: number;
  /** How long a packet to the browser waited at the bottleneck, at the 99th percentile. */
  readonly queueMs: number;
}

export interface BadLine {
  /** Goes before a command that is to run on the far side. */
  readonly farSide: readonly string[];
  /** Resolves with what was seen under the settings before. */
  set(settings: LineSettings): Promise<LineReport>;
}

/** Both namespaces, and the line, end with this process. */
export async function openLine(): Promise<BadLine> {
  const holder = spawnChild(['unshare', '--net', 'cat'], 'pipe');
  await Promise.all([once(holder.stdout!, 'data'), holder.stdin!.write('ready\n')]);
  const script = fromRoot('dist/apps/bench/src/browser/line-process.js');
  const carrier = spawnChild([process.execPath, script, 'near', 'far'], ['pipe', 'pipe', 'inherit']);
  const answers = createInterface(carrier.stdout!)[Symbol.asyncIterator]();
  await answers.next();

  const farSide = ['nsenter', `--target=${holder.pid}`, '--net'];
  const ip = (side: string[], words: string) => {
    const [program, ...args] = [...side, 'ip', ...words.split(' ')];
    execFileSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  };
  ip([], `link set far netns ${holder.pid}`);
  for (const [side, device, address] of [
    [[], 'near', SERVER_ADDRESS],
    [farSide, 'far', CLIENT_ADDRESS],
  ] as [string[], string, string][]) {
    ip(side, `address add ${address}/24 dev ${device}`);
    ip(side, `link set ${device} up txqueuelen 5000`);
  }
  ip(farSide, 'link set lo up');
  // A browser offers no interface to WebRTC without a default route.
  ip(farSide, `route add default via ${SERVER_ADDRESS}`);

  return {
    farSide,
    async set(settings) {
      carrier.stdin!.write(`${JSON.stringify(settings)}\n`);
      return JSON.parse((await answers.next()).value);
    },
  };
}
