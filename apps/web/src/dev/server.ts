// The page's end of `roomkeep dev`: it follows each new version, and tells the terminal what was thrown here.
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Connection, LinkOptions } from 'roomkeep/client';
import type { DevStatus } from '../../../cli/src/dev/status.js';
import { currentPath, urlOf } from '../shell/router.js';
import { keptSeat, takeSeat } from '../match/seats.js';
import { lobby } from '../shell/server.js';
import { stored } from '../shell/storage.js';

/** Time for other windows to follow into a new room before it starts. */
const OTHER_PAGES_MS = 500;

interface DevServer {
  readonly status?: DevStatus;
  /** While it is open. */
  readonly connection?: Connection;
  readonly online: boolean;
}

/** These last from match to match, in this tab. The latency is that of a round trip. */
export const settings = stored('sessionStorage', 'roomkeep.dev', {
  bots: 0,
  latencyMs: 0,
  lossPercent: 0,
  open: true,
});

let devServer: DevServer = { online: true };
/** The next room takes the place of a match that was under way. */
let resuming = false;
const changes = new EventTarget();

function update(change: Partial<DevServer>): void {
  devServer = { ...devServer, ...change };
  changes.dispatchEvent(new Event('change'));
}

export function useDevServer(): DevServer {
  const [, rerender] = useState({});
  useLayoutEffect(() => {
    changes.addEventListener('change', () => rerender({}));
    addEventListener('popstate', () => rerender({}));
  }, []);
  return devServer;
}

async function put(path: string, body: object): Promise<void> {
  const response = await fetch(urlOf(`/dev/${path}`), { method: 'PUT', body: JSON.stringify(body) });
  if (!response.ok) throw new Error((await response.json()).error.message);
}

export async function setBots({ seat }: Connection, count: number): Promise<void> {
  await put(`rooms/${seat.room.id}/bots`, { count });
  settings.value = { ...settings.value, bots: count };
}

export function follow(): void {
  instrumentLobby();
  addEventListener('error', ({ error }) => reportThrown(error));
  addEventListener('unhandledrejection', ({ reason }) => reportThrown(reason));

  const events = new EventSource(urlOf('/dev/status'));
  events.onerror = () => update({ online: false });
  events.onmessage = ({ data }: MessageEvent<string>) => {
    const { status: last, online } = devServer;
    // The command was started again, and has none of its old rooms.
    if (!online) return location.assign(urlOf('/'));
    const status = JSON.parse(data) as DevStatus;
    update({ status });
    if (last && status.revision !== last.revision) void catchUp(status.build !== last.build);
  };
}

function instrumentLobby(): void {
  // A browser never imports one address twice.
  lobby.moduleUrl = ({ build }) => urlOf(`/dev/builds/${build}/game.js?${devServer.status?.revision}`);

  // A link's figures are read for each packet.
  const link: LinkOptions = {
    get latencyMs() {
      return settings.value.latencyMs / 2;
    },
    get loss() {
      return settings.value.lossPercent / 100;
    },
  };
  const { enter } = lobby;
  lobby.enter = async (seat, options) => {
    const entered = await enter(seat, { ...options, link });
    const connection = entered as unknown as Connection;
    update({ connection });
    connection.on('closed', () => devServer.connection === connection && update({ connection: undefined }));
    void prepareRoom(connection);
    return entered;
  };
}

/** Adds this tab's bots. If a save ended the last match, it also starts this one, to skip the waiting room. */
async function prepareRoom(connection: Connection): Promise<void> {
  const starts = resuming;
  resuming = false;
  const { bots } = settings.value;
  // Refusals do no harm: a room takes as many bots as fit, and only its creator's page can start it.
  await Promise.allSettled([
    bots > 0 && setBots(connection, bots),
    new Promise((resolve) => setTimeout(resolve, OTHER_PAGES_MS)),
  ]);
  if (starts) await Promise.allSettled([lobby.start(connection.seat)]);
}

async function catchUp(newRules: boolean): Promise<void> {
  const [, section, roomId] = currentPath().split('/');
  if (section !== 'rooms') return;
  const seat = keptSeat(roomId);
  const room = seat && (await lobby.room(roomId, seat));
  if (room?.state === 'ended' && newRules) {
    const game = { game: room.game, build: devServer.status!.build! };
    resuming = !!room.result || room.endReason === 'crashed';
    return takeSeat(game, () => lobby.playAgain(seat!));
  }
  // A match that was carried over loads its new build by itself. For anything else, a reload keeps the seat.
  if (!newRules || !devServer.connection) location.reload();
}

let lastThrown = '';

function reportThrown(thrown: unknown): void {
  const causes = [thrown];
  while (causes.length < 4 && (causes.at(-1) as Error | undefined)?.cause) causes.push((causes.at(-1) as Error).cause);
  const report = {
    revision: devServer.status?.revision,
    message: [...new Set(causes.map(String))].join('\n'),
    stack: causes.map((cause) => (cause as Error | undefined)?.stack).findLast(Boolean) ?? '',
  };
  // A listener that throws may do so on every frame.
  if (JSON.stringify(report) === lastThrown) return;
  lastThrown = JSON.stringify(report);
  put('thrown', report).catch(() => {});
}
