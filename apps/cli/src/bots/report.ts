import type { BotFailure, BotPlayer } from './player.js';
import type { BotRun } from './run.js';

interface Spread {
  readonly median: number;
  readonly p99: number;
  readonly max: number;
}

/** What `--json` prints. */
export interface BotReport {
  readonly ok: boolean;
  readonly game: string;
  readonly playedBy: 'bot.ts' | 'random';
  readonly rooms: readonly string[];
  readonly bots: number;
  readonly joined: number;
  readonly transports: { readonly udp: number; readonly webrtc: number; readonly ws: number };
  /** Bots whose match was under way, and those who saw it finish. */
  readonly played: number;
  readonly finished: number;
  readonly reconnects: number;
  readonly joinMs: Spread | null;
  readonly rttMs: Spread | null;
  readonly bytesIn: number;
  readonly bytesOut: number;
  readonly bytesPerBotSecond: { readonly in: number; readonly out: number };
  readonly packetsDue: number;
  readonly packetsReceived: number;
  readonly failures: readonly BotFailure[];
}

const tenths = (value: number): number => Math.round(value * 10) / 10;

function spread(values: readonly number[]): Spread | null {
  if (values.length === 0) return null;
  const sorted = Float64Array.from(values).sort();
  const at = (share: number): number => tenths(sorted[Math.ceil(sorted.length * share) - 1]);
  return { median: at(0.5), p99: at(0.99), max: at(1) };
}

export function reportOn({ game, plan, players, roomIds, joinsMs, failures }: BotRun): BotReport {
  const sum = (of: (player: BotPlayer) => number | boolean): number =>
    players.reduce((total, player) => total + Number(of(player)), 0);
  const bytesIn = sum(({ connection }) => connection.stats.bytesIn);
  const bytesOut = sum(({ connection }) => connection.stats.bytesOut);
  const botSeconds = sum(({ joinedMs, leftMs = performance.now() }) => (leftMs - joinedMs) / 1000) || 1;
  const on = (transport: string) => sum(({ connection }) => connection.stats.transport === transport);
  return {
    ok: failures.length === 0,
    game: game.id,
    playedBy: game.bot ? 'bot.ts' : 'random',
    rooms: roomIds,
    bots: plan.rooms * plan.players,
    joined: players.length,
    transports: { udp: on('udp'), webrtc: on('webrtc'), ws: on('ws') },
    played: sum(({ packetsDue, connection }) => packetsDue > 0 || connection.closeReason === 'finished'),
    finished: sum(({ connection }) => connection.closeReason === 'finished'),
    reconnects: sum(({ reconnects }) => reconnects),
    joinMs: spread(joinsMs),
    rttMs: spread(players.flatMap(({ roundTripsMs }) => roundTripsMs)),
    bytesIn,
    bytesOut,
    bytesPerBotSecond: { in: Math.round(bytesIn / botSeconds), out: Math.round(bytesOut / botSeconds) },
    packetsDue: Math.round(sum(({ packetsDue }) => packetsDue)),
    packetsReceived: sum(({ packetsReceived }) => packetsReceived),
    failures,
  };
}

export function progressLine({ plan, players, playing, failures, seatedMs }: BotRun): string {
  const failed = `${failures.length} failed`;
  if (seatedMs === undefined) return `Joining: ${players.length} of ${plan.rooms * plan.players} bots, ${failed}`;
  const seconds = Math.round((performance.now() - seatedMs) / 1000);
  const rtt = spread(players.map(({ connection }) => connection.stats.rttMs))?.median ?? 0;
  return `${seconds} of ${plan.seconds} s: ${playing} playing, round trip ${rtt} ms, ${failed}`;
}

export function describeReport(report: BotReport): string {
  const { transports, bytesPerBotSecond: bytes } = report;
  const times = (of: Spread | null): string => (of ? `median ${of.median} ms, 99% ${of.p99}, worst ${of.max}` : 'none');
  const rows = {
    Game: `${report.game}, played ${report.playedBy === 'random' ? 'at random' : 'by its bot.ts'}`,
    Rooms: report.rooms.length,
    Joined: `${report.joined} of ${report.bots} bots (${transports.udp} UDP, ${transports.webrtc} WebRTC, ${transports.ws} WebSocket)`,
    Played: `${report.played}, of whom ${report.finished} to the finish`,
    Joins: times(report.joinMs),
    'Round trips': times(report.rttMs),
    Bytes: `${bytes.in} in and ${bytes.out} out a second, for each bot`,
    Packets: `${report.packetsReceived} of ${report.packetsDue} due`,
    Reconnects: report.reconnects,
    Failures: report.failures.length,
  };
  const table = Object.entries(rows).map(([name, value]) => `${name.padEnd(13)}${value}`);

  const alike = new Map<string, string[]>();
  for (const { bot, kind, message } of report.failures) {
    const what = `${kind}: ${message}`;
    alike.set(what, [...(alike.get(what) ?? []), bot]);
  }
  const failures = [...alike].map(([what, [first, ...more]]) =>
    more.length > 0 ? `  ${first} and ${more.length} more ${what}` : `  ${first} ${what}`,
  );
  return [...table, ...failures].join('\n');
}
