// Every figure is read from shared memory when Prometheus asks, so a tick pays for no metric, a hung room delays no
// scrape, and a room's series go when it does.
import type { Metric, Registry } from 'prom-client';
import { TRANSPORTS } from '#core/api';
import { DROP_REASONS } from '#core/room';
import { BUCKET_SECONDS, type MatchStats, SharedCounters } from './shared-counters.js';
import type { ThreadedMatch } from './match.js';
import type { Ports } from './ports.js';
import { type Figure, RoomSeries, type Sample } from './room-series.js';
import type { Thread } from './thread.js';

const BY_ROOM: readonly [name: string, figure: Figure, help: string][] = [
  ['players', 'players', 'Players in the match'],
  ['entities', 'entities', 'Live entities'],
  ['ticks_total', 'ticks', 'Ticks run'],
  ['tick_seconds_total', 'tickSeconds', 'Time spent in ticks and their sends'],
  ['late_ticks_total', 'lateTicks', 'Wake-ups that came more than a tick late'],
  ['skipped_ticks_total', 'skippedTicks', 'Ticks given up after a stall too long to catch up'],
  ['sent_bytes_total', 'sentBytes', 'Bytes of datagrams sent'],
  ['received_bytes_total', 'receivedBytes', 'Bytes of datagrams received'],
  ['inputs_on_time_total', 'inputsOnTime', "Ticks for which a player's input had come"],
  ['inputs_missed_total', 'inputsMissed', "Ticks for which a player's input had not come, and the last one stood in"],
  ['unsent_packets_total', 'unsentPackets', 'Datagrams dropped because a socket or the relay was too far behind'],
];

export class Metrics {
  /** By game: what is counted so outlasts its room. */
  private readonly ofClosedMatches = new Map<string, SharedCounters>();

  constructor(
    private readonly registry: Registry,
    private readonly matches: ReadonlySet<ThreadedMatch>,
    threads: ReadonlySet<Thread>,
    ports: Ports,
    hostCount = () => 1,
  ) {
    const live = (): ThreadedMatch[] => [...matches].filter((match) => match.live);
    const only = (value: number): Sample[] => [{ labels: {}, value }];
    const total = (count: (stats: MatchStats) => number): number =>
      this.totalsByGame().reduce((sum, [, totals]) => sum + count(totals.read()), 0);

    this.register('rooms', 'gauge', 'Rooms that this host runs', () => only(live().length));
    this.register('udp_ports_in_use', 'gauge', 'UDP ports that rooms hold', () => only(ports.inUse));
    this.register('threads', 'gauge', 'Worker threads, with a match or kept warm', () => {
      const busy = [...threads].filter(({ matches }) => matches.size > 0).length;
      return [
        { labels: { state: 'busy' }, value: busy },
        { labels: { state: 'spare' }, value: threads.size - busy },
      ];
    });
    this.register('relay_sockets', 'gauge', 'WebSockets relayed to rooms', () =>
      only(live().reduce((sum, match) => sum + match.stats().relaySockets, 0)),
    );
    this.register('clients', 'gauge', 'Players and spectators who are connected', () => {
      const inUse = live().flatMap((match) => [...match.transports().values()]);
      return TRANSPORTS.map((transport) => ({
        labels: { transport },
        value: inUse.filter((each) => each === transport).length,
      }));
    });
    this.register('transport_fallbacks_total', 'counter', 'Times that a client went back to WebSocket', () =>
      only(total(({ fallbacks }) => fallbacks)),
    );
    const series = new RoomSeries(hostCount);
    for (const [name, figure, help] of BY_ROOM) {
      const isCounter = name.endsWith('_total');
      this.register(`room_${name}`, isCounter ? 'counter' : 'gauge', help, () =>
        series.samples(live(), figure, isCounter),
      );
    }
    this.register('packets_dropped_total', 'counter', 'Datagrams and frames refused', () =>
      DROP_REASONS.map((reason) => ({ labels: { reason }, value: total(({ dropped }) => dropped[reason]) })),
    );
    const byGame = (figure: Figure) => (): Sample[] =>
      this.totalsByGame().map(([game, totals]) => ({ labels: { game }, value: totals.read()[figure] }));
    this.register(
      'clamped_values_total',
      'counter',
      "Values that the rules left outside their field's range",
      byGame('clampedValues'),
    );
    this.register('failed_spawns_total', 'counter', 'Spawns that found the world full', byGame('failedSpawns'));
    this.registerHistogram('duration', 'Time that a tick took, with its share of the send');
    this.registerHistogram('lateness', 'How long after it was due a room woke to tick');
  }

  /** Call it as the match leaves the set. */
  retire(match: ThreadedMatch): void {
    addTo(this.ofClosedMatches, match.game.id, match.sharedCounters);
  }

  private totalsByGame(): [game: string, totals: SharedCounters][] {
    const byGame = new Map<string, SharedCounters>();
    for (const [game, totals] of this.ofClosedMatches) addTo(byGame, game, totals);
    for (const { game, sharedCounters } of this.matches) addTo(byGame, game.id, sharedCounters);
    return [...byGame];
  }

  private registerHistogram(kind: 'duration' | 'lateness', help: string): void {
    const name = `tick_${kind}_seconds`;
    this.register(name, 'histogram', help, () =>
      this.totalsByGame().flatMap(([game, { [kind]: cells }]) => {
        let count = 0;
        const buckets = [...BUCKET_SECONDS, '+Inf'].map((le, index) => ({
          metricName: `roomkeep_${name}_bucket`,
          labels: { le, game },
          value: (count += cells[index]),
        }));
        return [
          ...buckets,
          { metricName: `roomkeep_${name}_sum`, labels: { game }, value: cells.at(-1)! },
          { metricName: `roomkeep_${name}_count`, labels: { game }, value: count },
        ];
      }),
    );
  }

  /** prom-client's own classes take observations one by one, but its registry takes anything with a `get`. */
  private register(
    suffix: string,
    type: 'gauge' | 'counter' | 'histogram',
    help: string,
    samples: () => Sample[],
  ): void {
    const description = { name: `roomkeep_${suffix}`, type, help, aggregator: 'sum' };
    const metric = { ...description, get: () => ({ ...description, values: samples() }), reset() {} };
    this.registry.registerMetric(metric as unknown as Metric);
  }
}

function addTo(byGame: Map<string, SharedCounters>, game: string, counters: SharedCounters): void {
  if (!byGame.has(game)) byGame.set(game, new SharedCounters());
  byGame.get(game)!.add(counters);
}
