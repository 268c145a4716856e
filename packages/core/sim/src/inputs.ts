// What the players ask of one tick, in the form that rules read.
import type { Frame } from './frame.js';
import { fromCode, type Value } from './layout.js';
import { ABSENT, CONNECTED, type WorldState } from './state.js';
import { mapEntities } from './values.js';

type Input = Record<string, number>;
export type AnyCommand = Record<string, Value> & { type: string; player: number };
export const NO_COMMANDS: readonly AnyCommand[] = Object.freeze([]);

export class Inputs {
  private readonly codes: Int32Array;
  private readonly idle: Readonly<Input>;
  private readonly byPlayer: Input[];
  /** By player: 1 once their object holds this tick's input. */
  private readonly unpacked: Uint8Array;

  constructor(
    private readonly state: WorldState,
    /** On a client, the only player whose wishes are known. */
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
    if (predictFor === undefined ? state.presence[player] !== CONNECTED : player !== predictFor) return this.idle;
    const input = this.byPlayer[player];
    if (this.unpacked[player]) return input;
    this.unpacked[player] = 1;
    const fields = state.layout.input;
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index];
      const value = fromCode(field, this.codes[player * fields.length + index]);
      input[field.name] = field.kind === 'entityRef' ? this.liveReference(value) : value;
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
        ...mapEntities(message, values, (entity) => this.liveReference(entity)),
      });
      commandCount[player]++;
    }
    return commands.sort((a, b) => a.player - b.player);
  }

  /** No player can have meant an entity that was born on this tick. */
  private liveReference(entity: number): number {
    const { alive, bornTick, tick } = this.state;
    return alive[entity] && bornTick[entity] < tick ? entity : 0;
  }
}
