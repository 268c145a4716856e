// What the players and the back end ask of one tick, in the form that rules read.
import type { Frame, SeatChange } from './frame.js';
import { fromCode, type MessageValues, type Scalar, type Value } from './layout.js';
import { ABSENT, CONNECTED, type WorldState } from './state.js';
import { mapScalars, normalizeValues } from './values.js';

type Input = Record<string, number>;
export type AnyCommand = Record<string, Value> & { type: string; player: number };
export type AnyServerCommand = Record<string, Value> & { type: string };
export const NO_COMMANDS: readonly never[] = Object.freeze([]);

export class Inputs {
  private readonly codes: Int32Array;
  private readonly idle: Readonly<Input>;
  private readonly byPlayer: Input[];
  /** By player: 1 once their object holds this tick's input. */
  private readonly unpacked: Uint8Array;

  constructor(
    private readonly state: WorldState,
    /** On a client, the local player. Without `shareInputs`, only their input is known. */
    private readonly predictFor: number | undefined,
  ) {
    const { input, maxPlayers } = state.layout;
    const idle = Object.fromEntries(input.map((field) => [field.name, fromCode(field, field.initialCode)]));
    this.byPlayer = Array.from({ length: maxPlayers + 1 }, () => ({ ...idle }));
    this.idle = Object.freeze(idle);
    this.codes = new Int32Array((maxPlayers + 1) * input.length);
    this.unpacked = new Uint8Array(maxPlayers + 1).fill(1);
  }

  beginTick(frame: Frame): void {
    this.codes.set(frame.inputs);
    this.unpacked.fill(0);
  }

  inputOf(player: number): Readonly<Input> {
    const { state, predictFor } = this;
    const isKnown = predictFor === undefined || state.layout.shareInputs;
    if (player !== predictFor && !(isKnown && state.presence[player] === CONNECTED)) return this.idle;
    const input = this.byPlayer[player];
    if (this.unpacked[player]) return input;
    this.unpacked[player] = 1;
    const fields = state.layout.input;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const value = fromCode(field, this.codes[player * fields.length + index]);
      input[field.name] = this.unlessStale(field, value);
    }
    return input;
  }

  /** The commands of those who are present, by player, counted as applied. They are copies, which rules may change. */
  takeCommands(frame: Frame): readonly AnyCommand[] {
    if (frame.commands.length === 0) return NO_COMMANDS;
    const { presence, commandCount, layout } = this.state;
    const commands: AnyCommand[] = [];
    for (const { player, type, values } of frame.commands) {
      if ((presence[player] ?? ABSENT) === ABSENT && player !== this.predictFor) continue;
      const message = layout.commands[type];
      commands.push({
        type: message.name,
        player,
        ...mapScalars(message, values, (scalar, value) => this.unlessStale(scalar, value)),
      });
      // A person who comes back goes on from their own count, whatever a bot did in their place.
      if (!this.state.roleOf(player).bot) commandCount[player]++;
    }
    return commands.sort((a, b) => a.player - b.player);
  }

  takeServerCommands(frame: Frame): readonly AnyServerCommand[] {
    if (frame.serverCommands.length === 0) return NO_COMMANDS;
    return frame.serverCommands.map(({ type, values }) => {
      const message = this.state.layout.serverCommands[type];
      return {
        type: message.name,
        ...mapScalars(message, values, (scalar, value) => this.unlessAbsent(scalar, value)),
      };
    });
  }

  arrivalOf({ arrival }: SeatChange): MessageValues {
    const message = this.state.layout.arrival;
    return mapScalars(message, arrival ?? normalizeValues(message), (scalar, value) =>
      this.unlessAbsent(scalar, value),
    );
  }

  /** No client can have meant an entity that was born on this tick, or a newcomer in a seat that was left on it. */
  private unlessStale({ kind }: Scalar, value: number): number {
    const { alive, bornTick, presence, leftTick, tick } = this.state;
    if (kind === 'entityRef') return alive[value] && bornTick[value] < tick ? value : 0;
    if (kind !== 'playerRef' || leftTick[value] === 0) return value;
    return presence[value] !== ABSENT && leftTick[value] < tick ? value : 0;
  }

  private unlessAbsent({ kind }: Scalar, value: number): number {
    const { alive, presence } = this.state;
    return (kind === 'entityRef' && !alive[value]) || (kind === 'playerRef' && !presence[value]) ? 0 : value;
  }
}
