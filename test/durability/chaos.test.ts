import { setTimeout as sleep } from 'node:timers/promises';
import { it } from 'vitest';
import { seededRandom } from '#core/sim';
import { startCluster, startMatch, tallyGames } from '../support/cluster.js';
import { describeWith } from '../support/programs.js';
import { scaled } from '../support/scale.js';
import { fromRoot } from '../support/server.js';

const SEED = Number(process.env.CHAOS_SEED ?? 1);
const HOSTS = Number(process.env.CHAOS_HOSTS ?? 3);
const ROOMS = Number(process.env.CHAOS_ROOMS ?? scaled(4, 20));
const EVENTS = Number(process.env.CHAOS_EVENTS ?? scaled(4, 50));
/** From the end of one pause to the next event: a match must run for five seconds to show that it was not the cause. */
const SPACING_MS = scaled(0, 6000);
/** The short form shares a busy machine. Going back to a checkpoint would still exceed its bound. */
const MAX_SECONDS_BACK = scaled(1, 0.25);
const KINDS = (process.env.CHAOS_KINDS ?? 'kill,freeze,drain,restart').split(',');

type Break = { pauseMs: number; secondsBack: number };

function summary(kind: string, all: Break[]) {
  const pauses = all.map(({ pauseMs }) => Math.round(pauseMs)).sort((a, b) => a - b);
  const back = Math.max(...all.map(({ secondsBack }) => secondsBack)).toFixed(2);
  const pause = `median ${pauses[pauses.length >> 1]} ms, longest ${pauses.at(-1)} ms`;
  return `${kind}: ${all.length} matches hit; pause ${pause}; at most ${back} s back`;
}

describeWith('redis-server', 'chaos', (redisProgram) => {
  it(`loses no match to ${EVENTS} kills, freezes, drains and restarts (seed ${SEED})`, async (test) => {
    const random = seededRandom(SEED);
    const pick = (count: number) => Math.floor(random() * count);
    const [tally, lockstep] = tallyGames(test);
    const games = [tally, lockstep, fromRoot('test/games/tally-teams')];
    const { lobby, hosts, dataDir, admin, addHost, hostsAre } = await startCluster(test, redisProgram, HOSTS, {
      games,
      webrtc: false,
    });
    const matches: Awaited<ReturnType<typeof startMatch>>[] = [];
    while (matches.length < ROOMS)
      matches.push(await startMatch(test, lobby.url, games[[0, 2, 0, 1][matches.length % 4]]));
    const allPlay = () => Promise.all(matches.map((match) => match.isPlaying()));
    // So that a restore which went back to the start would go back too far.
    await test.expect.poll(() => matches.at(-1)!.players[0].seen.tick).toBeGreaterThan(40);
    const breaks = new Map(KINDS.map((kind) => [kind, [] as Break[]]));

    // Each kind comes once before any comes again.
    const deck: string[] = [];

    for (let event = 0; event < EVENTS; event++) {
      if (deck.length === 0) deck.push(...KINDS);
      const [kind] = deck.splice(pick(deck.length), 1);
      const owners = (await Promise.all(matches.map((match) => match.now()))).map(({ host }) => host);
      const owner = owners[pick(ROOMS)];
      const place = hosts.findIndex(({ hostId }) => hostId === owner);
      const victim = hosts[place];
      const hit = matches.filter((_, index) => owners[index] === owner);
      for (const match of hit) match.takeBreaks();

      if (kind === 'kill') await victim.kill();
      if (kind === 'freeze') victim.child.kill('SIGSTOP');
      if (kind === 'drain') await lobby.post(`/api/admin/hosts/${owner}/drain`, undefined, admin);
      if (kind === 'restart') await victim.kill('SIGTERM');
      await Promise.all(hit.map((match) => match.players[0].isPlaying()));
      for (const match of hit) await test.expect.poll(async () => (await match.now()).host).not.toBe(owner);
      await allPlay();
      const spacing = sleep(SPACING_MS);
      const taken = hit.map((match) => match.takeBreaks());
      breaks.get(kind)!.push(...taken);
      if (scaled(false, true)) process.stdout.write(`${event + 1} of ${EVENTS}, ${summary(kind, taken)}\n`);

      if (kind === 'freeze') victim.child.kill('SIGCONT');
      else hosts[place] = await victim.kill('SIGTERM').then(() => addHost());
      await hostsAre(HOSTS);
      await spacing;
    }

    const verdicts = [];
    for (const match of matches) verdicts.push(await match.finish(dataDir));
    const results = (await lobby.get('/api/results')).body.rooms.map(({ id }) => id);
    test.expect(results.sort()).toEqual(matches.map(({ room }) => room.id).sort());

    const lines = [...breaks].map(([kind, all]) => summary(kind, all));
    const hashes = verdicts.reduce((sum, { matchingHashes }) => sum + matchingHashes, 0);
    process.stdout.write(`${lines.join('\n')}\n${ROOMS} results; ${ROOMS} replays verified by ${hashes} hashes\n`);
    for (const [kind, all] of breaks) {
      const bound = kind === 'kill' || kind === 'freeze' ? MAX_SECONDS_BACK : 0;
      test.expect(all, kind).not.toHaveLength(0);
      for (const { secondsBack } of all) test.expect(secondsBack, kind).toBeLessThanOrEqual(bound);
    }
  });
});
