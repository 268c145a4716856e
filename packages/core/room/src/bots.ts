// A game's bots, played inside its match. Each reads a copy of what its seat would be sent, and its input goes into the
// frame like a person's, so a replay needs no bot.
import { Viewpoint } from '#core/record';
import { encodeInput, prepareCommand, type Bot } from '#core/session';
import { seededRandom } from '#core/sim';
import type { Frame, Player, Schema, Simulation } from '#core/sim';
import type { RoomSync } from '#core/snapshot';
import type { GameInstanceConfig } from './contract.js';
import { MAX_BOT_COMMANDS_PER_TURN } from './limits.js';

interface PlayingBot {
  readonly memberId: number;
  readonly name: string;
  /** Undefined before its first turn, and once it has thrown. */
  think: ReturnType<Bot> | undefined;
  hasThrown: boolean;
  /** As last set. A press stays 1 here while it is held down. */
  readonly held: Int32Array;
  /** For the coming tick. */
  readonly codes: Int32Array;
  commandsLeft: number;
}

export class Bots {
  /** By player: 1 where a bot plays. */
  readonly seats: Uint8Array;
  private readonly playing: (PlayingBot | undefined)[];
  private readonly given: Int32Array;
  /** Made for the first bot, and shared by all. */
  private viewpoint: Viewpoint<Schema> | undefined;

  constructor(
    private readonly config: Pick<GameInstanceConfig, 'bot' | 'warn' | 'randomUint32'>,
    private readonly simulation: Simulation,
    private readonly sync: RoomSync,
  ) {
    const { maxPlayers, input } = simulation.layout;
    this.seats = new Uint8Array(maxPlayers + 1);
    this.playing = Array.from(this.seats, () => undefined);
    this.given = new Int32Array(input.length);
  }

  /** Says for whom a bot plays that seat, if one does. Each starts afresh, as after a restore. */
  assign(player: number, member: { readonly id: number; readonly name: string } | undefined): void {
    if (this.playing[player]?.memberId === member?.id) return;
    const atRest = () => Int32Array.from(this.simulation.layout.input, ({ initialCode }) => initialCode);
    this.seats[player] = Number(member !== undefined);
    this.playing[player] = member && {
      memberId: member.id,
      name: member.name,
      think: undefined,
      hasThrown: false,
      held: atRest(),
      codes: atRest(),
      commandsLeft: 0,
    };
    if (member) this.viewpoint ??= new Viewpoint(this.simulation.layout, this.simulation.options);
  }

  /** After a tick. A bot takes a turn as often as a client would get a snapshot. */
  takeTurns(): void {
    if (!this.viewpoint) return;
    const { state, layout } = this.simulation;
    const sendsBy = (tick: number): number => Math.floor((tick * layout.sendRate) / layout.tickRate);
    for (let player = 1; player < this.playing.length; player++) {
      const bot = this.playing[player];
      // Bots take their turns on different ticks, to spread their cost.
      if (!bot || bot.hasThrown || sendsBy(state.tick + player) === sendsBy(state.tick + player - 1)) continue;
      this.viewpoint.look(this.simulation, player);
      bot.commandsLeft = MAX_BOT_COMMANDS_PER_TURN;
      try {
        (bot.think ??= this.start(player, bot))(this.viewpoint.draw(state, state, 1));
      } catch (error) {
        this.setInput(bot, {});
        bot.hasThrown = true;
        this.config.warn(`The bot ${bot.name} threw on tick ${state.tick}, and stands still`, error);
      }
    }
  }

  fill(frame: Frame): void {
    if (!this.viewpoint) return;
    const fields = this.simulation.layout.input;
    for (let player = 1; player < this.playing.length; player++) {
      const codes = this.playing[player]?.codes;
      if (!codes) continue;
      frame.inputs.set(codes, player * fields.length);
      frame.viewLag[player] = 0;
      for (let index = 0; index < fields.length; index++) if (fields[index].kind === 'press') codes[index] = 0;
    }
  }

  private start(player: number, bot: PlayingBot): ReturnType<Bot> {
    const { config, simulation, sync } = this;
    if (!config.bot) return () => {};
    return config.bot({
      player: player as Player,
      random: seededRandom(config.randomUint32()),
      setInput: (input) => this.setInput(bot, input),
      command: (...[name, values]) => {
        if (bot.commandsLeft-- <= 0)
          throw new RangeError(`a bot gives at most ${MAX_BOT_COMMANDS_PER_TURN} commands a turn`);
        sync.addBotCommand(player, ...prepareCommand(simulation.layout, name, values));
      },
    });
  }

  private setInput({ held, codes }: PlayingBot, input: Readonly<Record<string, unknown>>): void {
    const { given } = this;
    const { layout } = this.simulation;
    encodeInput(layout, input, given);
    for (let index = 0; index < given.length; index++) {
      codes[index] = layout.input[index].kind === 'press' ? codes[index] | (given[index] & ~held[index]) : given[index];
    }
    held.set(given);
  }
}
