// One room's dealings with the studio. Nothing is reported or confirmed until its tick is stored, so no restore undoes it.
import { ApiError, type Report } from '#core/api';
import type { BackEndNews, NumberedReport, SentCommand } from '#core/room';
import { coalesce, sleep, within, type RoomRecord } from '#server/cluster';
import type { ThreadedMatch } from '#server/runtime';
import { MAX_WAITING_SENDS, REPORT_RETRY_MS, SEND_TIMEOUT_MS } from './limits.js';
import type { HostedRoom } from './room.js';

export const toReport = ({ id, settings }: RoomRecord, { number, run, ...report }: NumberedReport): Report => ({
  id: `${id}-${number}-${run.toString(36)}`,
  room: id,
  game: settings.game,
  key: settings.key,
  ...report,
});

export class BackEndLink {
  /** The number of the last report that the studio has taken from this host. */
  private delivered = 0;
  private queue: NumberedReport[] = [];
  /** The number of the last whose tick is stored. */
  private released = 0;
  /** Leavers whose last tick in the world is stored. */
  private readonly gone = new Set<number>();
  private readonly sends = new Map<string, { isStored: Promise<boolean>; resolve(isStored: boolean): void }>();
  /** Until a match has handed over its first save, nothing is known of what the last owner left undelivered. */
  private hasFirstSave = false;
  /** Resolves when there is nothing more that it could deliver now. */
  readonly deliver = coalesce(() => this.deliverReleased());

  constructor(private readonly room: HostedRoom) {}

  get undelivered(): readonly NumberedReport[] {
    return this.queue;
  }

  get isIdle(): boolean {
    return this.queue.length + this.sends.size === 0;
  }

  /** Whether a report about them is undelivered, or is yet to be made as they leave. */
  owes(identity: string): boolean {
    return (
      !this.hasFirstSave ||
      [...this.queue, ...(this.room.record.leavers ?? [])].some((about) => about.identity === identity)
    );
  }

  /** Resolves once its tick is stored. The caller may try again with the same id. */
  async send(match: ThreadedMatch, command: SentCommand): Promise<void> {
    const tooMany = new ApiError('rate_limited', 'This room has as many server commands as it can take for now.');
    let send = this.sends.get(command.id);
    if (!send && this.sends.size >= MAX_WAITING_SENDS) throw tooMany;
    if (!send) {
      let resolve!: (isStored: boolean) => void;
      this.sends.set(command.id, (send = { isStored: new Promise((settle) => (resolve = settle)), resolve }));
    }
    try {
      if ((await match.ask({ type: 'send', command }).catch(() => undefined)) === false) throw tooMany;
      if (await within(this.room.host.clock, SEND_TIMEOUT_MS, send.isStored)) return;
      throw new ApiError('unavailable', 'The command is not stored yet. Send it again with the same id.');
    } finally {
      if (this.sends.get(command.id) === send) this.sends.delete(command.id);
      if (this.isIdle) this.room.note({ type: 'wait' });
    }
  }

  /** A restored match hands over again the reports that it does not know to be delivered. */
  keep(reports: readonly NumberedReport[]): void {
    const last = this.queue.at(-1)?.number ?? this.delivered;
    for (const report of reports) if (report.number > last) this.queue.push(report);
  }

  /** Acts on the news of the writer's latest save or increment, once that is stored. */
  add(news: BackEndNews | undefined): void {
    this.hasFirstSave = true;
    if (!news) return;
    this.keep(news.reports);
    if (news.reports[0]?.number <= this.delivered) this.acknowledge();
    void this.room.writer.whenStored().then((isStored) => {
      for (const id of news.applied) this.sends.get(id)?.resolve(isStored);
      if (!isStored || this.isClosed) return;
      this.released = Math.max(this.released, news.reports.at(-1)?.number ?? 0);
      for (const id of news.gone) this.gone.add(id);
      if (news.arrived.length > 0) this.room.note({ type: 'arrived', memberIds: news.arrived });
      this.releaseLeavers();
      void this.deliver();
    });
  }

  /** Whatever is undelivered is then stored, with the match or with its end, for whoever comes next. */
  private get isClosed(): boolean {
    return this.room.gone || !!this.room.record.end;
  }

  private async deliverReleased(): Promise<void> {
    const { clock, metrics, onReport } = this.room.host;
    let failures = 0;
    while (!this.isClosed && this.queue[0]?.number <= this.released) {
      const report = toReport(this.room.record, this.queue[0]);
      try {
        await onReport?.(report);
        this.delivered = this.queue.shift()!.number;
        failures = 0;
        metrics.reportDelivery('taken');
        this.acknowledge();
        this.releaseLeavers();
      } catch (error) {
        metrics.reportDelivery('failed');
        if (failures === 0) this.room.log.warn({ report: report.id }, `A report will be sent again: ${String(error)}`);
        await sleep(clock, Math.min(REPORT_RETRY_MS.max, REPORT_RETRY_MS.first * 2 ** failures++));
      }
    }
    if (this.isIdle) this.room.note({ type: 'wait' });
  }

  private acknowledge(): void {
    this.room.running?.match.tell({ type: 'markDelivered', report: this.delivered });
  }

  private releaseLeavers(): void {
    const { leavers = [] } = this.room.record;
    const isSettled = ({ id, identity }: (typeof leavers)[number]): boolean =>
      this.gone.has(id) && !this.queue.some((report) => report.identity === identity);
    const memberIds = leavers.filter(isSettled).map(({ id }) => id);
    for (const id of this.gone) if (!leavers.some((leaver) => leaver.id === id)) this.gone.delete(id);
    if (memberIds.length > 0) this.room.note({ type: 'settled', memberIds });
  }
}
