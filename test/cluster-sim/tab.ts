import { demand } from './checker.js';
import { TICKS_PER_BEAT } from './games/ledger/ledger.js';

/** One connection of the SDK's, with the checks of what it is told. */
export class Tab {
  readonly number;
  readonly device;
  readonly openedMs;
  isLeaving = false;
  closedMs;
  /** Undefined while it is connected. */
  awaySinceMs;
  private counted = 0;
  private firstBeat;
  private lastBeat;
  private lastBeatMs;
  private readonly tabs;

  constructor(
    trial,
    readonly person,
    readonly connection,
  ) {
    const { checker } = trial;
    const device = (this.device = person.device);
    const { timeline } = device;
    this.tabs = checker.tabs;
    this.number = this.tabs.push(this);
    this.openedMs = timeline.nowMs;
    device.note(`opens ${this}`);
    const on = (event, listener) => connection.on(event, (...values) => timeline.guard(() => listener(...values)));

    on('fault', timeline.fail);
    on('event', (name, { tick }) => name === 'beat' && this.hear(tick));
    on('reset', (tick) => {
      device.note(`${this} goes back to tick ${tick}`);
      // A match that goes back to before this tab came owes it nothing of the time between.
      if (this.firstBeat > tick) this.firstBeat = this.lastBeat = undefined;
      else if (this.lastBeat > tick) this.lastBeat = tick - (tick % TICKS_PER_BEAT);
    });
    on('status', (status) => {
      device.note(`${this} is ${status} ${connection.closeReason ?? ''}`);
      if (status !== 'closed') this.awaySinceMs = status === 'connected' ? undefined : timeline.nowMs;
    });
    on('closed', (reason) => checker.judgeClose(this, reason));
  }

  get seat() {
    return this.connection.seat;
  }

  get isOpen() {
    return this.connection.status !== 'closed' && !this.device.isDead && !this.isLeaving;
  }

  get isCreator() {
    return this.connection.roster().some(({ id, creator }) => id === this.seat.memberId && creator);
  }

  toString() {
    return `tab ${this.number} (member ${this.seat.memberId} of ${this.seat.room.id})`;
  }

  count() {
    if (this.seat.player > 0) this.connection.command('count', { tab: this.number, n: this.counted++ });
  }

  leave() {
    this.device.note(`leaves ${this}`);
    this.isLeaving = true;
    this.person.lastGoneMs = this.device.timeline.nowMs;
    return this.connection.leave();
  }

  /** For when all has been quiet for a while: nothing is still on its way. */
  requireCaughtUp() {
    const { connection, counted, lastBeat, seat } = this;
    demand(connection.status === 'connected', 'recovery', `${this} has not come back`);
    if (connection.phase !== 'playing') return;
    const { tick, players } = connection.state();
    const row = players.find(({ player }) => player === seat.player);
    const obeyed = row?.tab === this.number ? row.counted : 0;
    demand(obeyed === counted, 'commands', `${this} gave ${counted}, and ${obeyed} took effect`);
    // A rematch may have begun only now.
    const sinceBeat = tick - (lastBeat ?? 0);
    demand(sinceBeat < 10 * TICKS_PER_BEAT, 'events', `${this} has had none since tick ${lastBeat}, at ${tick}`);
  }

  private hear(tick) {
    const due = (this.lastBeat ?? tick - TICKS_PER_BEAT) + TICKS_PER_BEAT;
    // Events are the seat's: those that another tab took while this one was away do not come again.
    const wasShared = () => this.tabs.some((other) => other.person === this.person && other.openedMs > this.lastBeatMs);
    demand(
      tick === due || (tick > due && wasShared()),
      'events',
      `${this} was given that of tick ${tick} where ${due} was due`,
    );
    this.firstBeat ??= tick;
    this.lastBeat = tick;
    this.lastBeatMs = this.device.timeline.nowMs;
  }
}
