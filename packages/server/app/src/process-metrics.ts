import { collectDefaultMetrics, type Gauge, Registry } from 'prom-client';
import { EVENT_LOOP_SAMPLE_MS } from './limits.js';

const DELAY_STATISTICS = ['min', 'max', 'mean', 'p50', 'p90', 'p99'];

/** All servers of a process share these, since prom-client never stops the timer and the observer behind them. */
let shared: Registry | undefined;

/** A new registry with Node's own series. */
export const registryWithProcessMetrics = (): Registry => Registry.merge([(shared ??= collect())]);

function collect(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS });
  // Node counts the time between two samples as delay, which would show an idle server as 100 ms behind.
  for (const statistic of DELAY_STATISTICS) {
    const gauge = register.getSingleMetric(`nodejs_eventloop_lag_${statistic}_seconds`) as Gauge;
    const set = gauge.set.bind(gauge);
    const setLess = (labels: object, seconds: number) =>
      set(labels, Math.max(0, seconds - EVENT_LOOP_SAMPLE_MS / 1000));
    Object.assign(gauge, { set: setLess });
  }
  return register;
}
