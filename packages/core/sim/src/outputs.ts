// What a tick gives to the outside: events for clients, reports for a back end, and kicks for the room.
import type { Entities } from './entities.js';
import { show } from './errors.js';
import type { MessageLayout, MessageValues } from './layout.js';
import { MAX_EVENTS_PER_TICK, MAX_REPORTS_PER_TICK } from './limits.js';
import { ABSENT, type WorldState } from './state.js';
import type { Audience } from './types.js';
import { normalizeValues } from './values.js';

export interface EmittedEvent {
  /** Its place in `Layout.events`. */
  readonly type: number;
  readonly values: MessageValues;
  /** The only players who may get it, with 0 for spectators; undefined for no such limit. */
  readonly to: readonly number[] | undefined;
  /** The entity that one must own or see in order to get it; 0 for no such limit. */
  readonly at: number;
  readonly atOwner: number;
  readonly atGeneration: number;
  readonly atMask: number;
  readonly unreliable: boolean;
  /** A predicted system emitted it, so a client may have fired it already. */
  readonly predicted: boolean;
}

export interface EmittedReport {
  readonly name: string;
  readonly values: MessageValues;
  /** The seat of the player whom it is about, or 0. */
  readonly about: number;
  /** That player left on this tick, so their seat may now be someone else's. */
  readonly aboutLeaver: boolean;
}

const EVERYONE: Audience = {};

export class Outputs {
  readonly events: EmittedEvent[] = [];
  readonly reports: EmittedReport[] = [];
  readonly kicks: number[] = [];

  constructor(
    private readonly state: WorldState,
    private readonly entities: Entities,
  ) {}

  clear(): void {
    // Setting a length calls into the engine, even if it stays the same.
    if (this.events.length > 0) this.events.length = 0;
    if (this.reports.length > 0) this.reports.length = 0;
    if (this.kicks.length > 0) this.kicks.length = 0;
  }

  emit(message: MessageLayout, data: MessageValues, audience: Audience = EVERYONE, predicted: boolean): void {
    const { state, events } = this;
    if (events.length === MAX_EVENTS_PER_TICK) {
      throw new RangeError(`more than ${MAX_EVENTS_PER_TICK} events were emitted on one tick`);
    }
    if (typeof audience !== 'object') throw new TypeError('an audience is an object, such as { to: player }');
    const { at } = audience;
    const isPlaced = at !== undefined && at > 0 && state.owner[at] !== undefined;
    events.push({
      type: message.index,
      values: normalizeValues(message, data),
      // Nobody owns or sees NO_ENTITY. A lookup that found nothing must not make a secret public either.
      to: isPlaced || !('at' in audience) ? this.recipients(audience) : [],
      at: isPlaced ? at : 0,
      atOwner: isPlaced ? state.owner[at] : 0,
      atGeneration: isPlaced ? state.generation[at] : 0,
      atMask: isPlaced ? this.entities.maskOf(at) : 0,
      unreliable: audience.unreliable === true,
      predicted,
    });
  }

  report(message: MessageLayout, data: MessageValues, subject: { about?: number } = {}): void {
    const { presence, leftTick, tick } = this.state;
    if (this.reports.length === MAX_REPORTS_PER_TICK) {
      throw new RangeError(`more than ${MAX_REPORTS_PER_TICK} reports were made on one tick`);
    }
    if (typeof subject !== 'object') throw new TypeError("a report's subject is an object: { about: player }");
    const { about = 0 } = subject;
    if (presence[about] === undefined) throw new RangeError(`a report is about a player, not ${show(about)}`);
    const isAbsent = presence[about] === ABSENT;
    const aboutLeaver = isAbsent && leftTick[about] === tick;
    const values = normalizeValues(message, data);
    this.reports.push({ name: message.name, values, about: isAbsent && !aboutLeaver ? 0 : about, aboutLeaver });
  }

  kick(player: number): void {
    if (this.state.presence[player] && !this.kicks.includes(player)) this.kicks.push(player);
  }

  /** Keeps what was meant for a player who has just left from a newcomer who takes their seat on this tick. */
  forget(player: number): void {
    const { events, reports, kicks } = this;
    events.forEach((event, index) => {
      const to = event.to?.filter((recipient) => recipient !== player);
      events[index] = { ...event, to, atOwner: event.atOwner === player ? 0 : event.atOwner };
    });
    reports.forEach((report, index) => {
      if (report.about === player) reports[index] = { ...report, aboutLeaver: true };
    });
    if (kicks.includes(player)) kicks.splice(kicks.indexOf(player), 1);
  }

  private recipients(audience: Audience): number[] | undefined {
    const { state } = this;
    const hasTeam = 'team' in audience;
    if (!hasTeam && !('to' in audience)) return undefined;
    const { to = [], team } = audience;
    const named = 'to' in audience ? (typeof to === 'number' ? [to] : [...new Set(to)]) : [...state.presence.keys()];
    // This leaves NO_PLAYER out, so that an event for an unowned entity's owner does not go to the spectators.
    const players = named.filter(
      (player) => state.presence[player] && (!hasTeam || (team && state.teamOf(player) === team)),
    );
    return audience.spectators ? [0, ...players] : players;
  }
}
