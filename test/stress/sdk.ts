// Mutants of a lobby's answers, as the SDK reads them: a proxy's page, JSON that is cut short, and wrong shapes.
import assert from 'node:assert/strict';
import { createLobby } from '../../packages/sdk/client/src/lobby.js';
import { Device } from '../cluster-sim/device.js';
import { inCluster } from './requests.js';

const GAME = 'ledger-teams';
const MUTANTS = 20;
/** Longer than a call's own deadlines together. */
const HANG_MS = 120_000;
const PAGE = Buffer.from('<!doctype html><title>Sign in to this network</title>');

function mutatedAnswer({ status, body }, chance) {
  const json = JSON.parse(body.toString() || '{}');
  // Most of an answer's values are deep in it, and the SDK computes with those near the top.
  const key = chance.pick(Object.keys(json));
  const refusal = { error: { code: 'room_full', message: 'This room is full.' } };
  const mutate = chance.weighted([
    [1, () => [chance.pick([200, 204, 404, 502]), PAGE]],
    [1, () => [status, body.subarray(0, chance.below(body.length))]],
    [1, () => [200, JSON.stringify(chance.mutateJson({}))]],
    [1, () => [chance.pick([200, 409, 503]), chance.mutateJsonText(refusal)]],
    [3, () => [status, chance.mutateJsonText(json)]],
    [5, () => [status, JSON.stringify({ ...json, [key]: chance.mutateJson(json[key] ?? null) })]],
  ]);
  const [newStatus, newBody] = mutate();
  return { status: newStatus, body: Buffer.from(newBody) };
}

function isClear(error) {
  const isLobbyError =
    error.name === 'LobbyError' && typeof error.code === 'string' && typeof error.message === 'string';
  assert(isLobbyError || error.message === 'this is not a Roomkeep ticket', error);
}

/** A live list whose second event is mutated. The stream then ends, which is an error too. */
async function watchMutant(room, chance) {
  const change = { ids: [room.id], changed: [room], next: null };
  const text = `data: ${JSON.stringify(change)}\n\ndata: ${chance.mutateJsonText(change)}\n\n`;
  const lobby = createLobby({ after: () => () => {}, random: () => 0, fetch: async () => new Response(text) }, 'lobby');
  const pages = [];
  isClear(await new Promise((resolve) => lobby.watch({}, (page) => pages.push(page), resolve)));
  assert(pages.length > 0 && pages.every(({ rooms }) => rooms.every((each) => each === Object(each))), text);
}

/** One answer in each round is mutated. The call succeeds or fails clearly, and a connection comes to its end. */
export function fuzzLobbyAnswers(chance) {
  return inCluster(chance, async (cluster, caller) => {
    const operate = async (path, body?) => (await cluster.asOperator(caller, 'POST', path, body)).body.toString();
    // The simulated store of builds fails on a name that it lacks, where the real one refuses.
    cluster.onError = () => {};
    let untilMutant;
    const proxy = Object.create(cluster);
    proxy.fetch = async (...args) => {
      const answer = await cluster.fetch(...args);
      if (untilMutant-- !== 0) return answer;
      const mutant = mutatedAnswer(answer, chance);
      caller.note(`${answer.request.url} is answered ${mutant.status} ${mutant.body}`);
      return { ...answer, ...mutant };
    };

    for (let count = 0; count < MUTANTS;) {
      const device = new Device(proxy, `device${count}`, {});
      const { lobby } = device;
      const { room, seats } = JSON.parse(
        await operate('rooms', { game: GAME, seats: [{ name: 'Bo' }, { name: 'Cy' }] }),
      );
      const party = { code: `friends-${count}-of-Bo`, size: 1 };

      /** The room's goodbye is lost, so the client learns of its end from the lobby. */
      async function outliveRoom() {
        const connection = await lobby.enter(seats[0], { transport: 'udp', game: cluster.games.get(GAME).game });
        device.link = { ...device.link, loss: 1 };
        await operate(`rooms/${room.id}/close`);
        while (connection.status !== 'closed') await device.sleep(500);
      }
      const leave = (connection) => connection.leave();
      // With the number of answers that each takes.
      const [answers, use] = chance.pick([
        [1, async () => assert(Array.isArray(await lobby.games()))],
        [1, async () => assert(Array.isArray((await lobby[chance.pick(['list', 'results'])]()).rooms))],
        [1, async () => assert(Array.isArray((await lobby.ratings(GAME, 'ranked')).players))],
        [1, async () => lobby.start(await lobby.create({ game: GAME, holdStart: true }))],
        [1, () => lobby.replay(room.id, seats[0])],
        [3, () => lobby.quickJoin(GAME, { name: 'Ada' }).then(leave)],
        [2, () => lobby.rejoin(seats[0]).then(leave)],
        [2, () => lobby.quickReserve({ game: GAME, name: 'Ada', party }).then(lobby.leave)],
        [2, outliveRoom],
      ]);
      untilMutant = chance.below(answers);
      const cancel = caller.after(HANG_MS, () => cluster.timeline.fail(new Error('a call hangs')));
      await use().catch(isClear);
      cancel();
      device.kill();
      if (untilMutant < 0) count++;
      await operate(`rooms/${room.id}/close`);
      if (chance.oneIn(4)) await cluster.timeline.paused(() => watchMutant(room, chance));
    }
    return MUTANTS;
  });
}
