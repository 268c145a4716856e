import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Admin } from 'roomkeep/client';
import { count, formatMs, formatRate } from '../shell/format.js';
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
import { HostTable, RoomTable } from './tables.js';

const PAUSE_MS = 1000;

interface Watched {
  readonly reading?: Reading;
  readonly history: readonly ReadonlyMap<string, RoomRates>[];
  readonly error?: unknown;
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

export function Dashboard({ admin, onRefused }: { admin: Admin; onRefused(): void }): VNode {
  const { reading, history, error } = useWatched(admin, onRefused);
  const [chosenId, choose] = useState<string>();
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
        </p>
        <h1>
          <bdi>{chosen?.name ?? 'All rooms'}</bdi>
        </h1>
      </header>
      <Problem error={error} />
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
          <RoomTable rooms={rooms} rates={history.at(-1)} onChoose={choose} />
        </>
      )}
      {request && <Confirm request={request} onClose={() => ask(undefined)} />}
    </>
  );
}
