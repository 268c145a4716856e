// The live list arrives as server-sent events, read with fetch since Node has no EventSource.
import type { Room, RoomFilter, RoomPage, RoomPageChange } from '#core/api';
import { LobbyError, type Http } from './http.js';

/** The server sends a heartbeat every 15 s; a stream that misses two is dead. */
const SILENCE_MS = 40_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 10_000;

export function watchRooms(
  http: Http,
  filter: RoomFilter,
  onPage: (page: RoomPage) => void,
  onError?: (error: LobbyError) => void,
): () => void {
  const { after, random } = http.environment;
  let stopped = false;
  let stream: AbortController;
  let cancelTimer = (): void => {};
  let retryMs = FIRST_RETRY_MS;

  function expectMore(): void {
    cancelTimer();
    cancelTimer = after(SILENCE_MS, () => stream.abort());
  }

  async function follow(response: Response): Promise<never> {
    let known = new Map<string, Room>();
    for await (const line of linesOf(response, expectMore)) {
      if (!line.startsWith('data:')) continue;
      const { ids, changed, next }: RoomPageChange = JSON.parse(line.slice('data:'.length));
      for (const room of changed) known.set(room.id, room);
      const rooms = ids.map((id) => known.get(id)!);
      known = new Map(rooms.map((room) => [room.id, room]));
      retryMs = FIRST_RETRY_MS;
      // Called outside this loop, so that a listener's throw is not mistaken for a broken stream.
      queueMicrotask(() => stopped || onPage({ rooms, next }));
    }
    throw new LobbyError('unreachable', 0, 'The server closed the live list.');
  }

  function open(): void {
    stream = new AbortController();
    expectMore();
    const call = { query: filter, signal: stream.signal, timeoutMs: Infinity };
    http.send('GET', 'api/rooms/watch', call, follow).catch((error: LobbyError) => {
      cancelTimer();
      if (stopped) return;
      if (error.code !== 'bad_request') cancelTimer = after(retryMs * (0.5 + random()), open);
      retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
      onError?.(error);
    });
  }

  open();
  return () => {
    stopped = true;
    cancelTimer();
    stream.abort();
  };
}

async function* linesOf(response: Response, onChunk: () => void): AsyncGenerator<string> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    onChunk();
    const lines = (unfinished + chunk.value).split('\n');
    unfinished = lines.pop()!;
    yield* lines;
  }
}
