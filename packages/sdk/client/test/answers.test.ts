import { expect, it } from 'vitest';
import { createLobby } from '../src/lobby.js';
import { openUdp } from '../src/udp.js';

/** Its timers never fire: `delays` has those that were set and not cancelled. */
function lobbyThatAnswers(body: string, status = 200) {
  const delays = new Set<{ delayMs: number }>();
  const platform = {
    fetch: async () => new Response(body, { status }),
    after(delayMs: number) {
      const timer = { delayMs };
      delays.add(timer);
      return () => delays.delete(timer);
    },
  };
  return { lobby: createLobby(platform, 'lobby'), delays };
}

it.each(['<!doctype html>', '{"room":{"id', 'null', '{}', '{"room":{},"games":[null]}'])(
  "takes %s for no lobby's answer",
  async (body) => {
    const { lobby } = lobbyThatAnswers(body);
    for (const call of [lobby.games, () => lobby.join('room', { name: 'Ada' })])
      await expect(call()).rejects.toMatchObject({ name: 'LobbyError', code: 'unreachable' });
  },
);

it("takes another program's `error` for no refusal of the lobby's", async () => {
  const { lobby } = lobbyThatAnswers('{"error":{"code":404,"message":"Not found"}}', 404);
  await expect(lobby.games()).rejects.toMatchObject({ code: 'unavailable', status: 404 });
});

it('pauses before it asks again about an entry whose status makes no sense', async () => {
  const { lobby, delays } = lobbyThatAnswers('{}');
  const onStatus = () => expect.unreachable();
  const waiting = lobby.queueReserve('duel', 'ranked', { name: 'Ada', entry: 'mine', onStatus });
  await Promise.race([waiting, expect.poll(() => [...delays], { interval: 1 }).toEqual([{ delayMs: 1000 }])]);
});

it.each([
  ['127.0.0.1', 65_536],
  [null, 1],
])('closes a UDP socket to %s, port %s, so that the WebSocket is tried', async (host, port) => {
  const cause = await new Promise((closed) => openUdp(host, port, { closed, ready() {}, datagram() {} }));
  expect(cause).toMatch(/could not be looked up/);
});
