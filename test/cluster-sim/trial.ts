// One seed of a cluster's life: people play while faults strike, then all is calm, and then everyone goes home.
import { join } from 'node:path';
import { verifyReplay } from '#core/record';
import { buildGame, packageFolder } from '#server/builds';
import { WAITING_MATCH_KEPT_MS } from '../../packages/server/host/src/limits.js';
import { SimulatedBackEnd } from './back-end.js';
import { Checker, demand } from './checker.js';
import { SimulatedCluster, TIMEOUTS } from './cluster.js';
import { FAULT_NAMES, Faults, troublesStorage } from './faults.js';
import { Person } from './person.js';

const FAULTS_PER_SEED = 40;
/** Time for the last requests to be answered, and then for every seat that nobody uses to expire. */
const CALM_MS = 30_000 + TIMEOUTS.rejoinTimeoutMs;
/** A room that lost its host twice running is kept for a quarter of an hour, in case its players are waiting. */
const CLOSING_MS = WAITING_MATCH_KEPT_MS + 120_000;

let builds;

async function buildGames() {
  const build = (id) => buildGame(join(packageFolder(), 'test/cluster-sim/games', id));
  const [next, realm, ...ledgers] = await Promise.all(
    ['realm-next', 'realm', 'ledger', 'ledger-teams', 'ledger-lockstep'].map(build),
  );
  return new Map([...ledgers, { ...realm, next }].map((game) => [game.id, game]));
}

/** Resolves to how many faults struck, and to the run's fingerprint. A failure carries the run's `journal`. */
export async function simulateCluster(chance, options = {}) {
  const trial = new Trial(chance, await (builds ??= buildGames()), options);
  const { timeline } = trial.cluster;
  try {
    await timeline.run(() => trial.run());
  } catch (error) {
    throw Object.assign(error, { journal: timeline.journal });
  } finally {
    for (const { lobby } of trial.cluster.lobbies) lobby?.stop();
  }
  return { faults: trial.faults.count, fingerprint: timeline.fingerprint(), journal: timeline.journal };
}

class Trial {
  readonly cluster;
  readonly checker = new Checker(this);
  readonly faults;
  readonly people = [];
  /** The links that creators have sent round. */
  readonly invitations = [];
  isCalm = false;
  /** How much these people like queues. */
  readonly queueWeight;
  readonly backEnd;
  private readonly partyPlaces = new Map();

  constructor(
    readonly chance,
    games,
    private readonly options,
  ) {
    // Where there are fewer games, more people meet.
    const drawn = [chance.pick([...games.keys()]), ...[...games.keys()].filter(() => chance.oneIn(4))];
    const offered = (options.games ?? drawn).map((id) => [id, games.get(id)]);
    this.queueWeight = chance.pick([0, 4, 20]);
    this.cluster = new SimulatedCluster(chance, new Map(offered), {
      hooks: (lobby) => this.backEnd.hooks(lobby),
      hostOptions: (host) => this.backEnd.hostOptions(host),
    });
    this.backEnd = new SimulatedBackEnd(this);
    this.faults = new Faults(this);
  }

  async run() {
    const { chance, cluster, checker, faults, people } = this;
    const { timeline } = cluster;
    const changed = (record) => timeline.guard(() => checker.noteStored(record));
    await cluster.redis.store.watch({ changed, interrupted() {} });
    for (let hosts = chance.between(2, 3); hosts > 0; hosts--) await cluster.startHost();
    for (let lobbies = 2; lobbies > 0; lobbies--) await cluster.startLobby();
    for (let count = chance.between(4, 8); count > 0; count--) people.push(new Person(this, `person${count}`));
    for (const person of people) person.start();
    void this.backEnd.sendGifts();

    // A run with only some kinds of fault goes deeper into those, and has fewer excuses.
    const possible = chance.oneIn(4) ? FAULT_NAMES.filter((name) => !troublesStorage(name)) : FAULT_NAMES;
    const drawn = [chance.pick(possible), ...possible.filter(() => chance.oneIn(3))];
    const { kinds = drawn, faultCount = FAULTS_PER_SEED } = this.options;
    const meanGapMs = chance.pick([500, 1500, 3000]);
    await timeline.sleep(chance.below(15_000));
    for (let tries = 0; faults.count < faultCount && tries < 4 * faultCount; tries++) {
      await timeline.sleep(chance.below(2 * meanGapMs));
      faults.strike(chance.pick(kinds));
    }
    await faults.healed();
    this.isCalm = true;
    timeline.note('trial', 'all is calm');
    await this.eventually(CALM_MS, () => {
      checker.requireSeatsMatchTabs();
      checker.requireTrueLists();
    });
    timeline.note('trial', 'everyone leaves');
    await this.closeDown();
    timeline.note('trial', 'all has ended');
  }

  /** Each two who ask in turn are friends. */
  nextParty(game) {
    const place = this.partyPlaces.get(game) ?? 0;
    this.partyPlaces.set(game, place + 1);
    return { code: `friends-${game}-${place >> 1}`, size: 2 };
  }

  /** Throws what the check last threw, if it has not passed by then. */
  private async eventually(withinMs, check) {
    const { timeline } = this.cluster;
    for (const endMs = timeline.nowMs + withinMs; ;) {
      await timeline.sleep(2000);
      try {
        demand(
          this.people.every(({ asking }) => asking === 0) && this.backEnd.sending === 0,
          'recovery',
          'a request is never answered',
        );
        return await check();
      } catch (error) {
        if (timeline.nowMs >= endMs) throw error;
      }
    }
  }

  /** Every room ends, with one result that the back end has, and a replay that leads to it. Nothing is left running. */
  private async closeDown() {
    const { cluster, checker, backEnd } = this;
    const asOperator = (method, path) => cluster.asOperator(backEnd.process, method, `rooms/${path}`);
    const storedRooms = () => [...checker.rooms.values()].filter(({ record }) => record);
    await Promise.all(checker.tabs.filter(({ isOpen }) => isOpen).map((tab) => tab.leave()));
    const awake = () =>
      checker.records.find(({ settings, end, asleepUntilMs }) => settings.key && !end && !asleepUntilMs);
    await this.eventually(CLOSING_MS, () => demand(!awake(), 'orphaned room', `the world ${awake()?.id} never sleeps`));
    // A held room would wait ten minutes, and a world for ever.
    for (const room of storedRooms().filter(({ record }) => (record.gate || record.settings.key) && !record.end)) {
      room.isClosedByOperator = true;
      await asOperator('POST', `${room.id}/close`);
    }
    await this.eventually(CLOSING_MS, () => {
      for (const { id, record, deliveries } of storedRooms()) {
        demand(record.end, 'orphaned room', `${id} never ends`);
        demand(deliveries > 0, 'one result', `that of ${id} is never delivered`);
      }
      for (const { name, manager } of cluster.liveHosts) {
        demand(manager.matches.size === 0, 'orphaned room', `${name} still has a thread`);
      }
      checker.requireTrueLists();
    });

    backEnd.requireGiftsApplied();
    const { store } = cluster.redis;
    await checker.queues.requireRatings(store, checker.records);
    for (const { id, record } of storedRooms()) {
      const { end } = record;
      checker.noteEnd(id, 'the directory', end.reason, end.result);
      if (end.reason !== 'finished') continue;
      const { status, body: replay } = await asOperator('GET', `${id}/replay`);
      // A host keeps a replay, to write it again, only until its match has ended or moved.
      if (status === 404 && checker.hasGoneBack) continue;
      demand(status === 200, 'replay', `${id} has none`);
      const { ok, message, info } = verifyReplay(replay, (build) => cluster.builds.get(build).game);
      demand(ok && info.lastTick === end.tick, 'replay', `${id}: ${message ?? `it ends at tick ${info.lastTick}`}`);
    }
  }
}
