import { ABSENT, CONNECTED, Frame, fromCode, normalizeValues, seededRandom, VIEW_LAG_STEPS } from '#core/sim';
import {
  cutText,
  type MessageLayout,
  type MessageValues,
  type OptionValues,
  type SeatChange,
  teamCountOf,
} from '#core/sim';
import type { Layout, MessageValueLayout, Scalar, Simulation, Value, WorldState } from '#core/sim';

const HOLD_SECONDS = 0.4;
const COMMANDS_PER_SECOND = 2;
const SECONDS_BETWEEN_SEAT_CHANGES = 20;
const MAX_ITEMS = 12;
const ODD_TEXT = 'añ 語😀';

/** The fields of a world that hold text. */
interface Texts {
  readonly match: Record<string, string>;
  readonly player: Record<string, readonly string[]>;
}

type Random = () => number;
const below = (random: Random, limit: number): number => Math.floor(random() * limit);

/** Any code, but often an end of the range or its start, where rules tend to branch. */
function anyCode(random: Random, { minCode, maxCode, initialCode }: Scalar): number {
  return [minCode, maxCode, initialCode][below(random, 10)] ?? minCode + below(random, maxCode - minCode + 1);
}

export function randomOptions(layout: Layout, seed: number): OptionValues {
  const random = seededRandom(seed);
  return Object.fromEntries([
    ...layout.options.map((option) => [option.name, fromCode(option, anyCode(random, option))] as const),
    ...layout.textOptions.map(
      ({ name, maxBytes }) => [name, cutText(ODD_TEXT.repeat(below(random, MAX_ITEMS)), maxBytes)] as const,
    ),
  ]);
}

/**
 * Players who do anything that the schema allows. A frame depends only on the seed and the world, so a restored match
 * gets the same ones for as long as it agrees with the original.
 */
export class RandomPlay {
  private readonly frame: Frame;
  private readonly state: WorldState;

  constructor(
    private readonly simulation: Simulation,
    private readonly seed: number,
    private readonly players: number,
    private readonly leavingFromTick: number,
  ) {
    this.state = simulation.state;
    this.frame = new Frame(this.state.layout);
  }

  nextFrame(): Frame {
    const { frame, state } = this;
    const tick = state.tick + 1;
    const random = this.randomFor(tick, 0);
    frame.clear();
    for (let player = 1; player <= this.players; player++) {
      if (tick === 1) frame.seatChanges.push(this.joining(player, random));
      this.steer(player, tick, random);
      if (random() * state.layout.tickRate < COMMANDS_PER_SECOND) this.command(player, random);
    }
    if (state.layout.serverCommands.length > 0 && random() * state.layout.tickRate < COMMANDS_PER_SECOND)
      this.serverCommand(random);
    if (tick >= this.leavingFromTick) this.seeOneOut();
    else if (tick > 1 && random() * SECONDS_BETWEEN_SEAT_CHANGES * state.layout.tickRate < 1) this.changeSeat(random);
    return frame;
  }

  private randomFor(moment: number, player: number): Random {
    return seededRandom((this.seed >>> 12) * 2 ** 32 + (((moment * 256 + player) ^ this.seed) >>> 0));
  }

  private steer(player: number, tick: number, random: Random): void {
    const { input, tickRate, rewindTicks } = this.state.layout;
    const held = this.randomFor(Math.floor(tick / Math.ceil(HOLD_SECONDS * tickRate)), player);
    input.forEach((field, index) => {
      const code = field.kind === 'press' ? Number(random() < 0.1) : anyCode(held, field);
      this.frame.inputs[player * input.length + index] = code;
    });
    this.frame.viewLag[player] = below(held, (rewindTicks + 1) * VIEW_LAG_STEPS);
  }

  private command(player: number, random: Random): void {
    const { commands } = this.state.layout;
    const message = commands[below(random, commands.length)];
    if (!message) return;
    this.frame.commands.push({ player, type: message.index, values: this.anyValues(message, player, random) });
  }

  private serverCommand(random: Random): void {
    const { serverCommands } = this.state.layout;
    const message = serverCommands[below(random, serverCommands.length)];
    this.frame.serverCommands.push({ type: message.index, values: this.anyValues(message, 0, random) });
  }

  /** The first seat is the creator's, the third a bot's, and the teams take turns. */
  private joining(player: number, random: Random): SeatChange {
    const { layout, options } = this.simulation;
    const teams = teamCountOf(layout, options);
    const role = {
      team: teams && 1 + ((player - 1) % teams),
      creator: player === 1,
      bot: !!layout.bots && player === 3,
    };
    return { change: 'join', player, role, arrival: this.anyValues(layout.arrival, player, random) };
  }

  private anyValues(message: MessageLayout, player: number, random: Random): MessageValues {
    return normalizeValues(message, this.anyFields(message, player, random));
  }

  private anyFields({ fields }: Pick<MessageLayout, 'fields'>, player: number, random: Random): MessageValues {
    return Object.fromEntries(fields.map(({ name, value }) => [name, this.anyValue(value, player, random)]));
  }

  private anyValue(layout: MessageValueLayout, player: number, random: Random): Value {
    if (layout.shape === 'text') return this.anyText(random);
    if (layout.shape === 'record') return this.anyFields(layout, player, random);
    if (layout.shape === 'list') {
      return Array.from({ length: below(random, MAX_ITEMS) }, () => this.anyValue(layout.item, player, random));
    }
    if (layout.scalar.kind !== 'entityRef') return fromCode(layout.scalar, anyCode(random, layout.scalar));
    // Rules mostly ignore orders to what the player does not own, so half the time look for something that they do.
    const { owner, highWater } = this.state;
    const entity = below(random, highWater + 1);
    return random() < 0.5 ? entity : Math.max(0, owner.indexOf(player, entity));
  }

  /** Often a text of the world's own, since rules branch on a right guess. */
  private anyText(random: Random): string {
    const { match, player } = this.state.layout;
    const world = this.simulation.world as unknown as Texts;
    const textsOf = ({ members }: typeof match): string[] =>
      members.flatMap(({ name, value }) => (value.shape === 'text' ? name : []));
    const known = [
      ...textsOf(match).map((name) => world.match[name]),
      ...textsOf(player).map((name) => world.player[name][1 + below(random, this.players)]),
    ];
    return known[below(random, 2 * known.length)] ?? ODD_TEXT.repeat(below(random, MAX_ITEMS));
  }

  private seeOneOut(): void {
    const player = this.state.presence.findIndex((presence) => presence !== ABSENT);
    if (player > 0) this.frame.seatChanges.push({ change: 'leave', player });
  }

  private changeSeat(random: Random): void {
    const { presence, joinable } = this.state;
    const player = 1 + below(random, this.players);
    if (presence[player] === CONNECTED) this.frame.seatChanges.push({ change: 'drop', player });
    else if (presence[player] !== ABSENT)
      this.frame.seatChanges.push({ change: random() < 0.5 ? 'return' : 'leave', player });
    else if (joinable) this.frame.seatChanges.push(this.joining(player, random));
  }
}
