import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Admin, AdminRoom } from 'roomkeep/client';
import { count, formatMs, formatRate, TRANSPORT_NAMES } from '../shell/format.js';
import { Loading } from '../shell/Page.js';
import { isRefusal, Problem } from '../shell/refusals.js';
import { Chart } from '../ui/Chart.js';
import { Confirm, type Confirmation } from '../ui/Confirm.js';
import {
  MAX_ROOMS,
  meanTickMs,
  ratesBetween,
  READINGS_KEPT,
  sumOf,
  takeReading,
  type RoomRates,
  type Reading,
} from './readings.js';
import { RoomDetail } from './RoomDetail.js';
import { SleepingRooms } from './SleepingRooms.js';
import { HostTable, RoomTable } from './tables.js';

const PAUSE_MS = 1000;
/** An older reading is not shown as live. One host that does not answer delays a reading by a second. */
const STALE_MS = 4000;

interface Watched {
  readonly reading?: Reading;
  readonly history: readonly ReadonlyMap<string, RoomRates>[];
  readonly error?: unknown;
}

function transportSummary(rooms: readonly AdminRoom[]): string {
  const inUse = rooms.flatMap(({ stats }) => Object.values(stats?.transports ?? {}));
  const fallbacks = rooms.reduce((sum, { stats }) => sum + (stats?.fallbacks ?? 0), 0);
  const counts = Object.entries(TRANSPORT_NAMES).flatMap(([transport, name]) => {
    const clients = inUse.filter((each) => each === transport).length;
    return clients > 0 ? ` · ${clients} on ${name}` : [];
  });
  return counts.join('') + (fallbacks > 0 ? ` · ${count(fallbacks, 'fallback')}` : '');
}

function useWatched(admin: Admin, onRefused: () => void): Watched {
  const [watched, setWatched] = useState<Watched>({ history: [] });
  useEffect(() => {
    const add = (reading: Reading) =>
      setWatched(({ reading: last, history }) => ({
        reading,
        history: last ? [...history, ratesBetween(last, reading)].slice(-READINGS_KEPT) : history,
      }));
    const fail = (error: unknown) =>
      isRefusal(error, 'unauthorized') ? onRefused() : setWatched({ ...watched, error });
    const timer = setTimeout(
      () => void takeReading(admin).then(add, fail),
      watched.reading || watched.error ? PAUSE_MS : 0,
    );
    return () => clearTimeout(timer);
  }, [admin, watched]);
  return watched;
}

/** How many seconds old the reading is, once it is stale. A request to a server that hangs fails only much later. */
function useStaleness(reading: Reading | undefined): number | undefined {
  const [nowMs, setNowMs] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNowMs(performance.now()), PAUSE_MS);
    return () => clearInterval(timer);
  }, []);
  const ageMs = reading ? nowMs - reading.atMs : 0;
  return ageMs > STALE_MS ? Math.round(ageMs / 1000) : undefined;
}

export function Dashboard({ admin, onRefused }: { admin: Admin; onRefused(): void }): VNode {
  const { reading, history, error } = useWatched(admin, onRefused);
  const staleSeconds = useStaleness(reading);
  const [chosenId, choose] = useState<string>();
  const [listsSleeping, listSleeping] = useState(false);
  const [request, ask] = useState<Confirmation>();
  if (!reading) return error ? <Problem error={error} /> : <Loading />;

  const { hosts, rooms } = reading;
  const chosen = rooms.find(({ id }) => id === chosenId);
  const series = history.map((rates) => sumOf(chosen ? [rates.get(chosen.id) ?? []].flat() : [...rates.values()]));
  const chart = (
    label: string,
    tint: number,
    figure: (rates: RoomRates) => number,
    format: (value: number) => string,
  ) => (
    <div class="glass" data-tint={tint}>
      <Chart label={label} values={series.map(figure)} format={format} />
    </div>
  );

  return (
    <>
      <header>
        <p class="kicker">
          {count(hosts.length, 'host')} · {count(rooms.length, 'room')}
          {rooms.length >= MAX_ROOMS && ' (the newest)'} ·{' '}
          {count(
            rooms.reduce((sum, room) => sum + room.players, 0),
            'player',
          )}
          {transportSummary(rooms)}
        </p>
        <h1>
          <bdi>{chosen?.name ?? 'All rooms'}</bdi>
        </h1>
      </header>
      <Problem
        error={staleSeconds ? `The server has not answered for ${staleSeconds} s. These figures are that old.` : error}
      />
      {!reading.directoryUp && (
        <Problem error="Redis is not answering. Matches go on, but no room opens, is saved or moves, and the lists of hosts and rooms are as they were before." />
      )}
      <div class="charts">
        {chart('Mean tick time', 2, meanTickMs, formatMs)}
        {chart('Sent', 0, (rates) => rates.sentPerSecond, formatRate)}
        {chart('Received', 3, (rates) => rates.receivedPerSecond, formatRate)}
      </div>
      {chosen ? (
        <RoomDetail admin={admin} room={chosen} ask={ask} onBack={() => choose(undefined)} />
      ) : (
        <>
          <HostTable admin={admin} hosts={hosts} ask={ask} />
          <div class="chips" role="group" aria-label="Rooms to list">
            <button aria-pressed={!listsSleeping} onClick={() => listSleeping(false)}>
              Running
            </button>
            <button aria-pressed={listsSleeping} onClick={() => listSleeping(true)}>
              Sleeping
            </button>
          </div>
          {listsSleeping ? (
            <SleepingRooms admin={admin} ask={ask} />
          ) : (
            <RoomTable rooms={rooms} rates={history.at(-1)} onChoose={choose} />
          )}
        </>
      )}
      {request && <Confirm request={request} onClose={() => ask(undefined)} />}
    </>
  );
}
