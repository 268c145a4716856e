// Two matches that differ only in what Ada may not know must give her the same answers from the public API.
import { expect, it } from 'vitest';
import { buildGame } from '#server/builds';
import { Chance } from '../stress/chance.js';
import { fromRoot } from '../support/server.js';
import { SimulatedCluster } from './cluster.js';
import { Device } from './device.js';

const built = await buildGame(fromRoot('test/cluster-sim/games/minefield'));
const { id: game } = built;

const SECRETS = [
  { seedMask: 0, identity: 'ben@example.com', guest: 'one-guest-of-many', mines: 1, note: 'left' },
  { seedMask: 0xff, identity: 'somebody else', guest: 'a-guest-of-another-kind', mines: 7, note: 'go round the right' },
];
/** A match's seed has this many bytes. So have a ticket's keys, which therefore differ too. */
const SEED_BYTES = 32;

/** Resolves to all that Ada was answered, and to the room's last record. */
async function play({ seedMask, identity, guest, mines, note }, ending) {
  const chance = new Chance(1);
  const randomBytes = (count) => chance.bytes(count).map((byte) => (count === SEED_BYTES ? byte ^ seedMask : byte));
  const cluster = new SimulatedCluster(chance, new Map([[game, built]]), {
    hooks: () => ({ authenticate: ({ token }) => ({ identity: token }) }),
    hostOptions: () => ({ randomBytes }),
  });
  const { timeline } = cluster;
  const answers = [];
  const listen = ({ request, status, body }) => {
    const value = JSON.parse(`${body}` || 'null', (key, value) => (key === 'ticket' ? undefined : value));
    answers.push({ url: request.url, status, value });
  };
  let record;

  await timeline.run(async () => {
    for (let count = 0; count < 3; count++) await cluster.startHost();
    await cluster.startLobby();
    const { lobby } = new Device(cluster, 'ada', { auth: 'ada' }, listen);
    const { room, code, creatorKey } = await lobby.create({ game });
    const join = (name, options) => new Device(cluster, name, options).lobby.join(room.id, { name });
    const owner = async () => {
      record = await cluster.lobbies[0].lobby.directory.room(room.id);
      return cluster.hosts.find(({ host }) => host.id === record.host);
    };
    let ada = await lobby.join(room.id, { name: 'Ada', creatorKey });

    async function look() {
      await timeline.sleep(4000);
      const asStranger = [lobby.list(), lobby.results(), lobby.find(code), lobby.game(game), lobby.replay(room.id)];
      await Promise.allSettled([...asStranger, lobby.room(room.id, ada.seat), lobby.stats(room.id)]);
    }
    async function act(rival) {
      rival.command('lay', { mines, note });
      rival.chat(note, { team: true });
      await look();
    }

    const ben = await join('Ben', { auth: identity });
    await act(ben);
    await ben.leave();
    await look();
    const cy = await join('Cy', { guest });
    await act(cy);
    ada.disconnect();
    ada = await lobby.rejoin(ada.seat);
    await (await owner()).host.drain();
    await act(cy);
    (await owner()).kill();
    await act(cy);
    await lobby.kick(ada.seat, cy.seat.memberId);
    await act(await join('Di', { auth: `${identity}'s friend` }));
    ada.command(ending);
    await look();
    await owner();
    await lobby.playAgain(ada.seat);
  });
  cluster.lobbies[0].lobby.stop();
  return { answers, record };
}

it.each([
  ['finish', 'finished'],
  ['crash', 'crashed'],
])(
  'the API tells a player nothing of others’ secrets, through joins, leaves, moves and a %s',
  async (ending, reason) => {
    const [one, other] = [await play(SECRETS[0], ending), await play(SECRETS[1], ending)];
    expect(one.record).toMatchObject({ epoch: 3, end: { reason }, departed: [{ name: 'Ben' }, { name: 'Cy' }] });
    expect(one.record.seed).not.toBe(other.record.seed);
    expect(one.answers.filter(({ status }) => status === 200).length).toBeGreaterThan(40);
    expect(other.answers).toEqual(one.answers);
  },
);
