// A studio's back end. It takes results, keeps each player's coins, sends gifts, and checks that the worlds agree with it.
import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '#core/api';
import { demand } from './checker.js';
import { throughJson } from './redis.js';
import { SimulatedProcess } from './timeline.js';

const WEBHOOK_TIMEOUT_MS = 5000;
const SEND_TIMEOUT_MS = 30_000;

export class SimulatedBackEnd {
  readonly process;
  /** Gifts that have not been answered for good. */
  sending = 0;
  private readonly coins = new Map();
  private readonly reports = new Map();
  /** By room: the serial number of its last report. */
  private readonly serials = new Map();
  private readonly confirmedOrders = new Set();
  private readonly appliedOrders = new Set();
  private lastOrder = 0;

  constructor(private readonly trial) {
    this.process = new SimulatedProcess(trial.cluster.timeline, 'back end');
  }

  hooks(lobby) {
    const load = (identity) => this.call(lobby, () => ({ coins: this.coins.get(identity) ?? 0 }));
    return {
      authenticate: ({ token }) => ({ identity: token }),
      loadPlayer: ({ identity }) =>
        load(identity).catch(() => Promise.reject(new ApiError('unavailable', 'No answer'))),
    };
  }

  hostOptions(host) {
    return {
      onResult: (record) => this.call(host, () => this.takeResult(record)),
      onReport: (report) => this.call(host, () => this.takeReport(throughJson(report))),
    };
  }

  /** Each record of a room that has a key. */
  noteStored({ id, settings, end }, hasBegun) {
    // One that nobody ever entered is not kept.
    demand(
      !end || !hasBegun || ['finished', 'closed'].includes(end.reason),
      'lost match',
      `the world ${id} ended as ${end?.reason}`,
    );
    for (const other of end ? [] : this.worlds.filter((other) => other.id !== id)) {
      demand(other.settings.key !== settings.key, 'one room for a key', `${id} and ${other.id} share one`);
    }
  }

  async sendGifts() {
    const { trial, process } = this;
    while (!trial.isCalm) {
      const world = trial.chance.pick(this.worlds);
      if (world) void this.sendGift(world);
      await process.sleep(trial.chance.below(3000));
    }
  }

  requireGiftsApplied() {
    for (const order of this.confirmedOrders) {
      demand(this.appliedOrders.has(order), 'server commands', `gift ${order} was confirmed, and never reported`);
    }
  }

  private get worlds() {
    return this.trial.checker.records.filter(({ settings, end }) => settings.key && !end);
  }

  /** It is sent until it is answered, and now and then once more after that. */
  private async sendGift({ id, members }) {
    const { cluster, chance } = this.trial;
    const order = ++this.lastOrder;
    const gift = { name: 'gift', values: { to: chance.pick(members)?.id ?? 0, order }, id: `order ${order}` };
    this.sending++;
    for (let status; status === undefined || status === 503 || chance.oneIn(4); await this.process.sleep(500)) {
      const asked = cluster.asOperator(this.process, 'POST', `rooms/${id}/commands`, gift, SEND_TIMEOUT_MS);
      const answer = await asked.catch(() => undefined);
      status = answer?.status;
      this.process.note(`gift ${order} for ${id}: ${status}`);
      demand([undefined, 204, 404, 409, 410, 503].includes(status), 'answers', `gift ${order}: ${answer?.body}`);
      if (status === 204) this.confirmedOrders.add(order);
    }
    this.sending--;
  }

  private call(caller, work) {
    const { network, timeline } = this.trial.cluster;
    const serve = async () => timeline.guard(work);
    return network.call(caller, this.process, serve, { timeoutMs: WEBHOOK_TIMEOUT_MS });
  }

  private takeResult({ id, end }) {
    const { checker } = this.trial;
    checker.room(id).deliveries++;
    checker.noteEnd(id, 'the back end', end.reason, end.result);
    const [made, taken] = [end.result?.match.reports, this.serials.get(id) ?? 0];
    demand(made === undefined || made === taken, 'reports', `the result of ${id} came after ${taken} of its ${made}`);
  }

  private takeReport(report) {
    const { id, room, identity, values } = report;
    const earlier = this.reports.get(id);
    if (earlier) return demand(isDeepStrictEqual(earlier, report), 'reports', `${id} came again with other content`);
    this.reports.set(id, report);
    this.process.note(`takes ${id} about ${identity}: ${JSON.stringify(values)}`);

    const due = (this.serials.get(room) ?? 0) + 1;
    demand(values.serial === due, 'reports', `${room} reported number ${values.serial} where ${due} was due`);
    this.serials.set(room, due);
    demand(!this.appliedOrders.has(values.order), 'server commands', `${room} applied gift ${values.order} twice`);
    if (values.order) this.appliedOrders.add(values.order);
    if (identity === undefined) return;
    const coins = (this.coins.get(identity) ?? 0) + 1;
    this.coins.set(identity, coins);
    const agrees = coins === values.purse;
    demand(agrees, 'items', `${identity} has ${values.purse} coins in ${room}, and ${coins} in the database`);
  }
}
