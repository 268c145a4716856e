import { type Connection, playWithBot } from 'roomkeep/client';
import type { Schema } from '#core/sim';
import { type BotGame, guard } from './game.js';
import { playAtRandom } from './random.js';

const MIN_SHARE_OF_PACKETS_DUE = 0.9;
/** Packets that may be in flight when the count is taken. */
const PACKETS_IN_FLIGHT = 2;

export interface BotFailure {
  readonly bot: string;
  readonly room: string | null;
  readonly kind: 'refused' | 'dropped' | 'starved' | 'threw';
  readonly message: string;
}

/** One seated bot, and the record of how it was served. */
export class BotPlayer {
  failure: BotFailure | undefined;
  reconnects = 0;
  /** These two count only the time during which the match was being played. */
  packetsDue = 0;
  packetsReceived = 0;
  readonly roundTripsMs: number[] = [];
  readonly joinedMs = performance.now();
  leftMs: number | undefined;
  private sampledMs = performance.now();
  private packetsSampled = 0;
  /** Of `packetsDue`, those since the last sample that had any packet. */
  private packetsDueInSilence = 0;
  private wasPlaying = false;

  constructor(
    readonly name: string,
    readonly connection: Connection<Schema>,
    game: BotGame,
    seed: number,
  ) {
    if (game.bot)
      playWithBot(
        connection,
        guard(game.bot, (description) => this.fail('threw', description)),
        seed,
      );
    else playAtRandom(connection, game.layout, seed);
    connection.on('status', (status) => {
      if (status === 'reconnecting') this.reconnects++;
    });
    connection.on('closed', (reason) => {
      this.leftMs = performance.now();
      // A room that has finished sends nothing until its result is stored.
      if (reason === 'finished') this.packetsDue -= this.packetsDueInSilence;
      if (reason !== 'finished' && reason !== 'left') this.fail('dropped', `The connection closed: ${reason}`);
    });
  }

  sample(): void {
    const { stats, status, phase } = this.connection;
    const nowMs = performance.now();
    const playing = phase === 'playing' && status !== 'closed';
    if (playing && this.wasPlaying) {
      const due = ((nowMs - this.sampledMs) / 1000) * stats.sendRate;
      const received = stats.packetsIn - this.packetsSampled;
      this.packetsDue += due;
      this.packetsReceived += received;
      this.packetsDueInSilence = received > 0 ? 0 : this.packetsDueInSilence + due;
    }
    if (status === 'connected') this.roundTripsMs.push(stats.rttMs);
    this.wasPlaying = playing;
    this.sampledMs = nowMs;
    this.packetsSampled = stats.packetsIn;
  }

  async leave(): Promise<void> {
    if (this.connection.status === 'reconnecting') this.fail('dropped', 'It was still reconnecting at the end');
    if (this.packetsReceived + PACKETS_IN_FLIGHT < this.packetsDue * MIN_SHARE_OF_PACKETS_DUE) {
      this.fail('starved', `It got ${this.packetsReceived} of the ${Math.round(this.packetsDue)} packets due`);
    }
    await this.connection.leave();
  }

  private fail(kind: BotFailure['kind'], message: string): void {
    this.failure ??= { bot: this.name, room: this.connection.seat.room.id, kind, message };
  }
}
