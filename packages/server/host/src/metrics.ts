import { Counter, Gauge, type Registry } from 'prom-client';
import { END_REASONS, type EndReason } from '#core/api';
import { MAX_UNDELIVERED_REPORTS } from '#core/room';
import type { HostLease, StoreUsage } from '#server/cluster';

/** `failover`: its host was gone, or was restarted. `interrupted`: its thread was lost, or a move fell through. `wake`: it slept. */
const RESTORE_CAUSES = ['drain', 'failover', 'interrupted', 'wake'] as const;
export type RestoreCause = (typeof RESTORE_CAUSES)[number];
const OPERATIONS = ['lease', 'write', 'upkeep'] as const;
const OUTCOMES = ['taken', 'failed'] as const;

export interface HostMetrics {
  ended(reason: EndReason): void;
  restored(cause: RestoreCause): void;
  directoryFailed(operation: (typeof OPERATIONS)[number]): void;
  delivery(outcome: (typeof OUTCOMES)[number]): void;
  reportDelivery(outcome: (typeof OUTCOMES)[number]): void;
  worldFailed(): void;
  replayAbandoned(): void;
  checkpointDamaged(): void;
  framesSkipped(): void;
  buildFailed(): void;
  resultDropped(): void;
  /** As the directory last gave it. */
  noteUsage(usage: StoreUsage): void;
}

export function registerHostMetrics(registry: Registry, lease: () => HostLease, backlogs: () => number[]): HostMetrics {
  const registers = [registry];

  /** Every series starts at 0, or `increase()` would miss its first rise. */
  function counterBy<V extends string>(name: string, help: string, label: string, values: readonly V[]) {
    const counter = new Counter({ name, help, labelNames: [label], registers });
    for (const value of values) counter.inc({ [label]: value }, 0);
    return (value: V) => counter.inc({ [label]: value });
  }
  function counter(name: string, help: string) {
    const total = new Counter({ name, help, registers });
    return () => total.inc();
  }
  function gauge(name: string, help: string, read: () => number) {
    const level: Gauge = new Gauge({ name, help, registers, collect: () => level.set(read()) });
  }

  gauge('roomkeep_rooms_max', 'Rooms that this host may run', () => lease().maxRooms);
  gauge('roomkeep_host_headroom', 'What is left of rooms, CPU or memory, from 0 to 1', () => lease().headroom);
  gauge('roomkeep_host_draining', '1 while this host hands its rooms over', () => Number(lease().draining));
  gauge('roomkeep_reports_undelivered', "Reports of this host's matches that the hook has yet to take", () =>
    backlogs().reduce((sum, reports) => sum + reports, 0),
  );
  gauge(
    'roomkeep_rooms_backed_up',
    'Matches that are paused until the hook takes their reports',
    () => backlogs().filter((reports) => reports >= MAX_UNDELIVERED_REPORTS).length,
  );
  let usage: StoreUsage | undefined;
  gauge('roomkeep_results_undelivered', 'Results that the hook has yet to take', () => usage?.undelivered ?? 0);
  gauge(
    'roomkeep_results_overdue',
    'Those of them whose room is no longer kept',
    () => usage?.lists.overdue.count ?? 0,
  );
  gauge('roomkeep_redis_memory_share', "Of Redis's maxmemory, from 0 to 1; 0 without one", () =>
    usage?.memory ? usage.memory.usedBytes / usage.memory.maxBytes : 0,
  );
  return {
    noteUsage: (latest) => (usage = latest),
    resultDropped: counter('roomkeep_results_dropped_total', 'Results forgotten before the hook had taken them'),
    framesSkipped: counter('roomkeep_restores_behind_total', 'Restores that could not use all that was stored'),
    buildFailed: counter('roomkeep_build_fallbacks_total', 'Matches that a new build crashed, and that went back'),
    ended: counterBy('roomkeep_rooms_ended_total', 'Rooms that ended', 'reason', END_REASONS),
    restored: counterBy('roomkeep_restores_total', 'Matches resumed from a checkpoint', 'cause', RESTORE_CAUSES),
    directoryFailed: counterBy(
      'roomkeep_directory_failures_total',
      'Failures of Redis or the disk',
      'operation',
      OPERATIONS,
    ),
    delivery: counterBy('roomkeep_result_deliveries_total', 'Results offered to the hook', 'outcome', OUTCOMES),
    reportDelivery: counterBy('roomkeep_report_deliveries_total', 'Reports offered to the hook', 'outcome', OUTCOMES),
    worldFailed: counter('roomkeep_world_failures_total', 'Times that a world crashed or hung, and was put to sleep'),
    replayAbandoned: counter('roomkeep_replays_abandoned_total', 'Matches whose replay could not be kept whole'),
    checkpointDamaged: counter('roomkeep_checkpoints_damaged_total', 'Checkpoints passed over as torn or damaged'),
  };
}
