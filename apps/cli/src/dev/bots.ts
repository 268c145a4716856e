import { randomBytes, randomInt } from 'node:crypto';
import { playWithBot, type Bot, type Connection, type Lobby } from 'roomkeep/client';
import type { BuiltGame, LoadedBot } from '#server/builds';
import { hashSecret, KeyedMutex, newSecret, type RoomRecord } from '#server/cluster';
import type { Host } from '#server/host';
import { guard } from '../bots/game.js';
import { playAtRandom } from '../bots/random.js';

export interface BotsListener {
  changed(): void;
  threw(description: string): void;
}

/** The bots that pages have asked for. They are real clients, and leave when the last person has. */
export class DevBots {
  /** The folder's `bot.ts`. Without one they play at random. */
  private script: LoadedBot<Bot> | undefined;
  private readonly rooms = new Map<string, Map<Connection, () => void>>();
  private readonly changes = new KeyedMutex();

  constructor(
    private readonly host: Host,
    private readonly games: ReadonlyMap<string, BuiltGame>,
    private readonly listener: BotsListener,
  ) {}

  get counts(): Record<string, number> {
    return Object.fromEntries([...this.rooms].map(([id, bots]) => [id, bots.size]));
  }

  /** Bots that are playing start afresh with the new script. */
  use(script: LoadedBot<Bot> | undefined): void {
    this.script = script;
    for (const bots of this.rooms.values()) {
      for (const [bot, stop] of bots) {
        stop();
        bots.set(bot, this.play(bot));
      }
    }
  }

  /** Adds or removes bots until the room has that many. */
  setCount(lobby: Lobby, roomId: string, count: number): Promise<void> {
    return this.changes.run(roomId, async () => {
      const present = () => [...(this.rooms.get(roomId)?.keys() ?? [])];
      const adding = Array.from({ length: count - present().length }, (_, index) => present().length + index + 1);
      const results = await Promise.allSettled([
        ...present()
          .slice(count)
          .map((bot) => bot.leave()),
        ...adding.map((number) => this.add(lobby, roomId, `Bot ${number}`)),
      ]);
      const refusal = results.find((result) => result.status === 'rejected');
      if (refusal) throw refusal.reason;
    });
  }

  private async add(lobby: Lobby, roomId: string, name: string): Promise<void> {
    // Seated by the host, so that a private room or a password is no obstacle.
    const token = newSecret(randomBytes);
    const party = [{ name, tokenHash: hashSecret(token) }];
    const { room } = await this.host.command({ roomId, command: { type: 'join', party } });
    await this.enter(lobby, room, token);
  }

  private async enter(lobby: Lobby, room: RoomRecord, token: string): Promise<void> {
    const roomId = room.id;
    const { game, layout } = this.games.get(room.settings.game)!;
    // In lockstep a client without the rules has no world to look at.
    const bot = await lobby.rejoin({ room, token }, { game: layout.lockstep && game });
    const bots = this.rooms.get(roomId) ?? new Map<Connection, () => void>();
    this.rooms.set(roomId, bots.set(bot, this.play(bot)));
    this.listener.changed();

    bot.on('roster', (roster) => {
      const seats: number[] = [...bots.keys()].map(({ player }) => player);
      if (roster.every(({ player }) => seats.includes(player))) for (const each of bots.keys()) void each.leave();
    });
    bot.on('closed', () => {
      bots.delete(bot);
      if (bots.size === 0) this.rooms.delete(roomId);
      this.listener.changed();
      // The match has moved to another schema. If it has ended since, the bot has nowhere to go.
      if (bot.closeReason === 'incompatible') this.enter(lobby, room, token).catch(() => {});
    });
  }

  /** Returns a function that stops it. A bot that throws stands still until its file is next saved. */
  private play(seat: Connection): () => void {
    const { script } = this;
    const seed = randomInt(2 ** 31);
    if (!script) return playAtRandom(seat, this.games.get(seat.seat.room.game)!.layout, seed);
    const guarded = guard(script, (description) => {
      seat.setInput({});
      this.listener.threw(description);
    });
    return playWithBot(seat, guarded, seed);
  }
}
