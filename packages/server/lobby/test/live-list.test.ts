import { PassThrough } from 'node:stream';
import { expect, it, onTestFinished, vi } from 'vitest';
import { LIVE_LIST_INTERVAL_MS, STALLED_WATCHER_MS } from '../src/limits.js';
import { LiveList } from '../src/live-list.js';

const room = (id: string, name: string) => ({ id, settings: { name }, members: [] });

/** A watcher that reads only when told to. */
function watch() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  let rooms = [room('a', 'first'), room('b', 'still')];
  const onStalled = vi.fn();
  const list = new LiveList({ publicRooms: () => ({ rooms, next: null }) }, onStalled);
  onTestFinished(() => {
    list.stop();
    vi.useRealTimers();
  });
  const stream = new PassThrough({ highWaterMark: 1 });
  list.add({}, () => stream);
  function rename(name: string) {
    rooms = [room('a', name), rooms[1]];
    list.changed();
    vi.advanceTimersByTime(LIVE_LIST_INTERVAL_MS);
  }
  return { list, stream, onStalled, rename };
}

it('queues nothing for a watcher that is behind, and then gives it the page as it is', async () => {
  const { stream, rename, onStalled } = watch();
  const queued = stream.writableLength;
  for (let n = 1; n <= 50; n++) rename(`name ${n}`);
  expect(stream.writableLength).toBe(queued);

  const pages = [];
  stream.on('data', (event) =>
    pages.push(JSON.parse(`${event}`.slice('data:'.length)).changed.map(({ name }) => name)),
  );
  await new Promise(setImmediate);
  expect(pages).toEqual([
    ['first', 'still'],
    ['name 50', 'still'],
  ]);
  vi.advanceTimersByTime(STALLED_WATCHER_MS);
  expect(onStalled).not.toHaveBeenCalled();
});

it('drops and counts a watcher that has stopped reading', async () => {
  const { list, stream, onStalled } = watch();
  vi.advanceTimersByTime(STALLED_WATCHER_MS);
  await new Promise(setImmediate);
  expect([stream.destroyed, list.watchers, onStalled.mock.calls.length]).toEqual([true, 0, 1]);
});
