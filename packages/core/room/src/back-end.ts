// What passes between a match and a studio's back end: server commands in, and reports out. Both are saved with the
// ticks that they belong to, so a restore neither repeats a command nor loses a report.
import { type BackEndNotes, notesOf, type NumberedReport } from '#core/record';
import type { Lineup, Member } from '#core/seats';
import { ABSENT, checkValues, findNamed, mapReferences, ValueError } from '#core/sim';
import type { Frame, MessageLayout, MessageValues, Simulation } from '#core/sim';
import * as limits from './limits.js';

export interface SentCommand {
  /** The same one is applied once. */
  readonly id: string;
  readonly name: string;
  /** Checked against the schema. A `playerRef` is a member's id. */
  readonly values: MessageValues;
}

/** What a save or an increment brings for the host to act on, once its tick is stored. */
export interface BackEndNews {
  readonly reports: readonly NumberedReport[];
  /** The ids of the commands that have been applied, or had been already. */
  readonly applied: readonly string[];
  /** Members whose arrival the rules have had. */
  readonly arrived: readonly number[];
  /** Those of the lineup's `leavers` whom the world no longer has. */
  readonly gone: readonly number[];
}

function readNotes(checkpoint: Uint8Array | undefined, increments: readonly Uint8Array[]): BackEndNotes {
  const all = checkpoint ? notesOf(checkpoint, increments) : [];
  const { made = 0, delivered = 0 } = all.at(-1) ?? {};
  const reports = all.flatMap((notes) => notes.reports).filter(({ number }) => number > delivered);
  return { made, delivered, reports, applied: all.flatMap((notes) => notes.applied) };
}

/** Of a stored match, without running it. */
export function undeliveredReports(
  checkpoint: Uint8Array,
  increments: readonly Uint8Array[],
): readonly NumberedReport[] {
  return readNotes(checkpoint, increments).reports;
}

export class BackEnd {
  undelivered: NumberedReport[];
  private made: number;
  private delivered: number;
  /** The tick on which each command was applied, the oldest first. */
  private readonly applied: Map<string, number>;
  private readonly waiting = new Map<string, SentCommand>();
  /** Since the last increment or checkpoint. */
  private recent: { reports: NumberedReport[]; applied: string[] } = { reports: [], applied: [] };

  /** `occupants` has the id of the member in each seat, and `lineup` is the latest. */
  constructor(
    private readonly simulation: Simulation,
    private readonly match: { readonly occupants: readonly number[]; readonly lineup: Lineup },
    private readonly run: number,
    { checkpoint, increments = [] }: { checkpoint?: Uint8Array; increments?: readonly Uint8Array[] },
  ) {
    const notes = readNotes(checkpoint, increments);
    this.undelivered = [...notes.reports];
    ({ made: this.made, delivered: this.delivered } = notes);
    this.applied = new Map(notes.applied);
  }

  /** The match waits rather than make reports that it would have to drop. */
  get isBackedUp(): boolean {
    return this.undelivered.length >= limits.MAX_UNDELIVERED_REPORTS;
  }

  /** Returns false if there are too many. */
  accept(command: SentCommand): boolean {
    const { layout, state } = this.simulation;
    const keptTicks = (limits.COMMAND_ID_KEPT_MS * layout.tickRate) / 1000;
    for (const [id, tick] of this.applied) {
      if (state.totalTick - tick <= keptTicks) break;
      this.applied.delete(id);
    }
    const isKnown = this.applied.has(command.id) || this.waiting.has(command.id);
    if (!isKnown && this.applied.size + this.waiting.size >= limits.MAX_COMMAND_IDS) return false;
    if (this.applied.has(command.id)) this.recent.applied.push(command.id);
    else if (!isKnown) this.waiting.set(command.id, command);
    return true;
  }

  markDelivered(number: number): void {
    this.delivered = Math.max(this.delivered, number);
    this.undelivered = this.undelivered.filter((report) => report.number > number);
  }

  /**
   * `unusable`: a restored record still has a member whose leave the world has run, or the arrival was loaded for a build
   * that allows more. Fields that only such a build knows are left out.
   */
  arrivalOf({ arrival, arrived }: Member): MessageValues | 'unusable' | undefined {
    if (!arrival) return arrived && 'unusable';
    const message = this.simulation.layout.arrival;
    try {
      return this.withSeats(
        message,
        checkValues(message, Object.fromEntries(message.fields.map(({ name }) => [name, arrival[name]]))),
      );
    } catch (error) {
      if (error instanceof ValueError) return 'unusable';
      throw error;
    }
  }

  /** Call it once the frame has its seat changes. */
  fill(frame: Frame): void {
    if (this.waiting.size === 0) return;
    const { layout, state } = this.simulation;
    for (const { id, name, values } of this.waiting.values()) {
      if (frame.serverCommands.length === limits.MAX_SERVER_COMMANDS_PER_TICK) break;
      const message = findNamed(layout.serverCommands, name, 'this game has no server command');
      frame.serverCommands.push({ type: message.index, values: this.withSeats(message, values) });
      this.waiting.delete(id);
      this.applied.set(id, state.totalTick + 1);
      this.recent.applied.push(id);
    }
  }

  /** Call it after each tick. `leavers` has the id of whoever left each seat on it. */
  collect(leavers: readonly number[]): void {
    const { reports, layout, state } = this.simulation;
    const { occupants, lineup } = this.match;
    for (let index = 0; index < reports.length; index++) {
      const { name, values, about, aboutLeaver } = reports[index];
      const memberId = (aboutLeaver ? leavers : occupants)[about];
      const idOf = (player: number): number => (state.presence[player] === ABSENT ? leavers : occupants)[player] ?? 0;
      const report = {
        number: ++this.made,
        run: this.run,
        tick: state.totalTick,
        name,
        values: mapReferences(findNamed(layout.reports, name, ''), values, (value, kind) =>
          kind === 'playerRef' ? idOf(value) : value,
        ),
        identity: [...lineup.members, ...lineup.leavers].find(({ id }) => id === memberId)?.identity,
      };
      this.undelivered.push(report);
      this.recent.reports.push(report);
    }
  }

  /** Those of the lineup's `leavers` whom the world no longer has. */
  gone(): number[] {
    const { members, leavers } = this.match.lineup;
    return leavers.flatMap(({ id }) => (this.isInWorld(id) && !members.some((member) => member.id === id) ? [] : id));
  }

  /** What to store with a checkpoint or an increment, and what to tell the host. Undefined in a game that needs neither. */
  take(kind: 'checkpoint' | 'increment'): { notes?: BackEndNotes; news?: BackEndNews } {
    const { made, delivered, recent } = this;
    const { layout, state } = this.simulation;
    const { lineup } = this.match;
    const isWhole = kind === 'checkpoint';
    const arrived = lineup.members.flatMap(({ id, arrival }) => (arrival && this.isInWorld(id) ? id : []));
    if (made + arrived.length + lineup.leavers.length + layout.serverCommands.length === 0) return {};

    this.recent = { reports: [], applied: [] };
    const reports = isWhole ? this.undelivered.slice() : recent.reports;
    const applied = isWhole
      ? [...this.applied]
      : recent.applied.map((id) => [id, this.applied.get(id) ?? state.totalTick] as const);
    const gone = this.gone();
    const hasNews = reports.length + recent.applied.length + arrived.length + gone.length > 0;
    return {
      notes: isWhole || hasNews ? { made, delivered, reports, applied } : undefined,
      news: hasNews ? { reports, applied: recent.applied, arrived, gone } : undefined,
    };
  }

  private withSeats(message: MessageLayout, values: MessageValues): MessageValues {
    return mapReferences(message, values, (value, kind) => (kind === 'playerRef' ? this.seatOf(value) : value));
  }

  private isInWorld(memberId: number): boolean {
    const { presence } = this.simulation.state;
    return this.match.occupants.some((occupant, player) => occupant === memberId && presence[player] !== ABSENT);
  }

  /** A bot that has taken over from a leaver has their id, and must not be given what was meant for them. */
  private seatOf(memberId: number): number {
    const { occupants, lineup } = this.match;
    const member = lineup.members.find(({ id }) => id === memberId);
    return member && !member.tookOver && occupants[member.player] === memberId ? member.player : 0;
  }
}
