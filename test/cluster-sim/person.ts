// What people do: they find rooms in every way that there is, play, change their minds, and ask twice.
import { LobbyError } from '../../packages/sdk/client/src/http.js';
import { Device } from './device.js';
import { Tab } from './tab.js';

const GAVE_UP = new Error('The player gave up');
/** Shared by several people, so that rooms have to tell them apart. */
const NAMES = ['Ada', 'Ben', 'Cy'];
const WORLDS = ['valley', 'island', 'summit'];

export class Person {
  readonly identity;
  readonly name;
  device;
  /** The tab that they look at. */
  tab;
  /** When they last began to ask for a seat, or gave up asking. */
  lastAskedMs = -Infinity;
  /** When they last left a room, or gave up a join. */
  lastGoneMs = -Infinity;
  asking = 0;
  private devices = 0;
  private world;

  constructor(
    private readonly trial,
    readonly id,
  ) {
    this.identity = trial.chance.oneIn(2) ? id : undefined;
    this.name = trial.chance.pick(NAMES);
    this.world = trial.chance.pick(WORLDS);
  }

  /** Switches on a device, in place of any earlier one. */
  start() {
    const { cluster, checker, chance } = this.trial;
    const { identity, id, tab } = this;
    this.device?.kill({ silently: chance.oneIn(2) });
    const options = identity ? { auth: identity } : { guest: id.padEnd(16, '-') };
    this.device = new Device(cluster, `${id}.${++this.devices}`, options, (answer) => checker.noteAnswer(answer));
    this.asking = 0;
    void this.live(tab && chance.oneIn(2) ? this.rejoining(tab.seat) : undefined);
  }

  /** If they are in that room, they have a seat taken out of it just now: by a kick if they may, and else their own. */
  removeSeatFrom(roomId) {
    const { tab, device, trial } = this;
    if (!tab?.isOpen || tab.seat.room.id !== roomId) return;
    device.run(() => (tab.isCreator && !trial.chance.oneIn(4) ? this.kick(tab) : void tab.leave()));
  }

  private get lobby() {
    return this.device.lobby;
  }

  /** An entry is a way into a room: a game, and a function that resolves with a connection. */
  private async live(entry) {
    const { trial, device } = this;
    while (!trial.isCalm) {
      if (!entry) await device.sleep(trial.chance.below(2000));
      if (trial.isCalm) return;
      this.tab = await this.enter(entry ?? this.anyEntry());
      entry = this.tab && (await this.play());
    }
  }

  private anyEntry() {
    const { chance, cluster, invitations } = this.trial;
    const { lobby, name } = this;
    const game = chance.pick([...cluster.games.keys()]);
    const { layout } = cluster.games.get(game);
    if (layout.persistent) return this.quickJoining(game);
    const invitation = chance.pick(invitations.slice(-3));
    const create = async (how) => {
      const bots = layout.bots ? chance.below(3) : undefined;
      const wanted = { game, bots, holdStart: !chance.oneIn(4), private: chance.oneIn(3), signal: how.signal };
      const { room, code, creatorKey } = await lobby.create(wanted);
      invitations.push({ game, code });
      return lobby.join(room.id, { name, creatorKey, ...how });
    };
    const pickFromList = async (how) => {
      const room = chance.pick((await lobby.list({ game })).rooms);
      return room && lobby.join(room.id, { name, spectator: chance.oneIn(5), ...how });
    };
    const followLink = async (how) => {
      const { code } = invitation;
      return lobby.join((await lobby.find(code)).id, { name, code, ...how });
    };
    // Whoever's friend does not come gives up.
    const asParty = (ask) => (how) => ask({ name, party: this.trial.nextParty(game), ...how });
    const queue = (options) => lobby.queue(game, 'ranked', options);
    const quickJoin = (options) => lobby.quickJoin(game, options);
    const queueWeight = layout.queues.length > 0 ? this.trial.queueWeight : 0;
    return chance.weighted([
      [queueWeight, { game, verb: 'queues', open: (how) => queue({ name, ...how }) }],
      [
        layout.teams ? queueWeight / 2 : 0,
        { game, verb: 'queues with a friend', open: asParty(queue), patienceMs: 15_000 },
      ],
      [1, { game, verb: 'quick joins with a friend', open: asParty(quickJoin), patienceMs: 5000 }],
      [4, this.quickJoining(game)],
      [2, { game, verb: 'creates', open: create }],
      [2, { game, verb: 'picks from the list', open: pickFromList }],
      [invitation ? 3 : 0, { game: invitation?.game, verb: 'follows a link', open: followLink }],
    ]);
  }

  private quickJoining(game) {
    const { chance, cluster } = this.trial;
    if (chance.oneIn(6)) this.world = chance.pick(WORLDS);
    const request = { name: this.name, key: cluster.games.get(game).layout.persistent ? this.world : undefined };
    return { game, verb: 'quick joins', open: (how) => this.lobby.quickJoin(game, { ...request, ...how }) };
  }

  private joiningAgain({ room, code, player }) {
    const request = { name: this.name, code, spectator: player === 0 };
    return { game: room.game, verb: 'joins again', open: (how) => this.lobby.join(room.id, { ...request, ...how }) };
  }

  private rejoining(seat) {
    return { game: seat.room.game, verb: 'rejoins', isReturn: true, open: (how) => this.lobby.rejoin(seat, how) };
  }

  private playingAgain(seat) {
    const open = async (how) => this.lobby.enter(await this.lobby.playAgain(seat, how), how);
    return { game: seat.room.game, verb: 'plays again', open };
  }

  /** Now and then they press the button twice, or give up. Resolves to the tab that they are left with. */
  private async enter(entry) {
    const { chance, checker } = this.trial;
    if (chance.oneIn(8)) return this.attempt(entry, chance.below(chance.pick([400, 400, 4000])));
    if (!chance.oneIn(8)) return this.attempt(entry);

    const startMs = this.device.timeline.nowMs;
    const again = this.device.sleep(chance.below(200)).then(() => this.attempt(entry));
    const outcomes = await Promise.all([this.attempt(entry), again]);
    await this.device.sleep(1000);
    const [kept, spare] = outcomes.filter((tab) => tab?.isOpen);
    if (!kept) checker.requireSurvivor(this, outcomes, startMs);
    if (spare && spare.seat.token !== kept.seat.token) await spare.leave();
    else spare?.connection.disconnect();
    return kept;
  }

  private async attempt(entry, patienceMs = entry.patienceMs) {
    const { trial, device } = this;
    const { timeline } = device;
    const controller = new AbortController();
    const cancel = patienceMs === undefined ? undefined : device.after(patienceMs, () => controller.abort(GAVE_UP));
    const { game, layout } = trial.cluster.games.get(entry.game);
    const how = {
      // A world may be under any schema, which a client without the rules fetches.
      game: layout.persistent ? undefined : game,
      transport: trial.chance.pick(['auto', 'udp', 'ws']),
      signal: controller.signal,
    };
    const startMs = (this.lastAskedMs = timeline.nowMs);
    const overlaps = ++this.asking > 1;
    device.note(`${entry.verb} (${entry.game}, ${how.transport})`);
    try {
      const connection = await entry.open(how);
      return connection && new Tab(trial, this, connection);
    } catch (error) {
      device.note(`was not seated: ${error.code ?? error.message}`);
      if (error === GAVE_UP) return void (this.lastAskedMs = this.lastGoneMs = timeline.nowMs);
      if (!(error instanceof LobbyError)) throw error;
      trial.checker.judgeRefusal(this, error, {
        startMs,
        mayBeGone: entry.isReturn || overlaps || this.lastAskedMs > startMs,
      });
    } finally {
      cancel?.();
      this.asking--;
    }
  }

  /** Resolves to the entry that they take next, if they have one in mind. */
  private async play() {
    const { trial, device } = this;
    const { chance } = trial;
    while (this.tab.isOpen) {
      await device.sleep(chance.between(100, 900));
      if (trial.isCalm) return;
      if (!this.tab.isOpen) break;
      this.tab.count();
      const entry = chance.oneIn(5) && (await chance.weighted(this.whims(this.tab))());
      if (entry) return entry;
    }
    const { seat, connection } = this.tab;
    if (connection.closeReason === 'incompatible') return this.rejoining(seat);
    if (connection.closeReason === 'kicked' && chance.oneIn(2)) return this.joiningAgain(seat);
    if (connection.closeReason !== 'finished' || chance.oneIn(3)) return;
    await device.sleep(chance.below(3000));
    return this.playingAgain(seat);
  }

  /** Each with its weight. One that returns an entry leaves the tab for it. */
  private whims(tab) {
    const { chance } = this.trial;
    const { lobby, device } = this;
    const { connection, seat, isCreator } = tab;
    const roster = connection.roster();
    const isWaiting = connection.phase === 'waiting';
    const mayPrepare = isWaiting && seat.player > 0;
    const { layout } = this.trial.cluster.games.get(seat.room.game);

    const leaveInHaste = () => {
      void tab.leave();
      // One tab waits for its own leave, and another cannot.
      if (chance.oneIn(2)) device.openTab();
      return chance.oneIn(2) ? this.quickJoining(seat.room.game) : this.joiningAgain(seat);
    };
    const putPhoneAway = async () => {
      connection.disconnect();
      await device.sleep(chance.pick([0, 500, 8000, 30_000]));
      return this.rejoining(seat);
    };
    const openSecondTab = async () => {
      const second = await this.attempt(this.joiningAgain(seat), chance.below(600));
      if (second && second.seat.memberId !== seat.memberId) await second.leave();
      else if (second) this.tab = second;
    };
    return [
      [2, () => tab.leave()],
      [2, leaveInHaste],
      [isWaiting && roster.length === 1 ? 10 : 2, putPhoneAway],
      [3, openSecondTab],
      [isCreator ? 3 : 0, () => this.kick(tab)],
      [isCreator && isWaiting ? 15 : 0, () => this.ask(lobby.start(seat))],
      [seat.player > 0 && !isWaiting ? (layout.persistent ? 0.5 : 3) : 0, () => connection.command('finish')],
      [mayPrepare ? 8 : 0, () => this.ask(lobby.setReady(seat, !chance.oneIn(5)))],
      [mayPrepare && layout.teams ? 4 : 0, () => this.ask(lobby.setTeam(seat, chance.between(1, 2)))],
      [isCreator && isWaiting && layout.bots ? 4 : 0, () => this.ask(lobby.addBot(seat))],
      [8, () => {}],
    ];
  }

  private kick({ seat, connection }) {
    const { id } = this.trial.chance.pick(connection.roster());
    this.trial.checker.noteKick(seat.room.id, id);
    this.ask(this.lobby.kick(seat, id));
  }

  private ask(request) {
    const startMs = this.device.timeline.nowMs;
    request.catch((error) => this.trial.checker.judgeRefusal(this, error, { startMs, mayBeGone: true }));
  }
}
