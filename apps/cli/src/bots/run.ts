import { setImmediate as socketsRead, setTimeout as sleep } from 'node:timers/promises';
import type { JoinOptions, Lobby } from 'roomkeep/client';
import type { BotGame } from './game.js';
import { type BotFailure, BotPlayer } from './player.js';

const SAMPLE_MS = 250;
/** Rooms being filled at once. More would measure a burst of joins, and not the play. */
const ROOMS_AT_ONCE = 4;

export interface BotPlan {
  readonly rooms: number;
  readonly players: number;
  readonly seconds: number;
  readonly seed: number;
  readonly transport: JoinOptions['transport'];
  readonly options: Record<string, number>;
  /** Join this room, and create none. */
  readonly room?: string;
  readonly code?: string;
  readonly password?: string;
}

/** Seats the bots, lets them play, and takes them out again. */
export class BotRun {
  readonly roomIds: string[] = [];
  readonly players: BotPlayer[] = [];
  readonly joinsMs: number[] = [];
  private readonly refusals: BotFailure[] = [];
  /** When the last bot had its answer. */
  seatedMs: number | undefined;

  constructor(
    readonly lobby: Lobby,
    readonly game: BotGame,
    readonly plan: BotPlan,
  ) {}

  get failures(): BotFailure[] {
    return [...this.refusals, ...this.players.flatMap(({ failure }) => failure ?? [])];
  }

  get playing(): number {
    return this.players.filter(({ connection }) => connection.status !== 'closed').length;
  }

  /** Ends when the time is up, when every match has ended, or on the signal. */
  async play(stop: AbortSignal): Promise<void> {
    const sampler = setInterval(() => this.players.forEach((player) => player.sample()), SAMPLE_MS);
    let nextRoom = 0;
    const fillRooms = async (): Promise<void> => {
      while (nextRoom < this.plan.rooms && !stop.aborted) await this.fillRoom(nextRoom++);
    };
    await Promise.all(Array.from({ length: ROOMS_AT_ONCE }, fillRooms));

    this.seatedMs = performance.now();
    const endMs = this.seatedMs + this.plan.seconds * 1000;
    while (performance.now() < endMs && this.playing > 0 && !stop.aborted) {
      await sleep(Math.min(SAMPLE_MS, endMs - performance.now()));
    }
    clearInterval(sampler);
    // If this process has stalled, what waits in its sockets is no fault of the server's.
    await socketsRead();
    for (const player of this.players) player.sample();
    await Promise.all(this.players.map((player) => player.leave()));
  }

  private async fillRoom(index: number): Promise<void> {
    const { lobby, plan } = this;
    const serials = Array.from({ length: plan.players }, (_, seat) => index * plan.players + seat + 1);
    const joinAll = async (roomId: string): Promise<void> => {
      this.roomIds.push(roomId);
      await Promise.all(serials.map((serial) => this.join(roomId, serial)));
    };
    if (plan.room !== undefined) return joinAll(plan.room);

    let roomId: string | null = null;
    try {
      // The start is held because some games take no players once they have begun.
      const { options, password } = plan;
      const name = `Bots ${index + 1}`;
      const created = await lobby.create({ game: this.game.id, name, options, password, holdStart: true });
      roomId = created.room.id;
      await joinAll(roomId);
      await lobby.start(created);
    } catch (error) {
      for (const serial of serials) this.refuse(serial, roomId, error);
    }
  }

  private async join(roomId: string, serial: number): Promise<void> {
    const { transport, code, password, seed } = this.plan;
    const name = nameOf(serial);
    const askedMs = performance.now();
    try {
      const connection = await this.lobby.join(roomId, { name, code, password, transport, game: this.game.rules });
      this.joinsMs.push(performance.now() - askedMs);
      this.players.push(new BotPlayer(name, connection, this.game, seed + serial));
    } catch (error) {
      this.refuse(serial, roomId, error);
    }
  }

  private refuse(serial: number, room: string | null, error: unknown): void {
    const bot = nameOf(serial);
    if (this.refusals.some((refusal) => refusal.bot === bot)) return;
    this.refusals.push({ bot, room, kind: 'refused', message: (error as Error).message });
  }
}

const nameOf = (serial: number): string => `Bot ${serial}`;
