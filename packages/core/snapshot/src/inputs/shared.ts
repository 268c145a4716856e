// With `shareInputs`, each snapshot has the inputs that the room last applied for the other players in view. A client's
// prediction holds them until the next. Presses are left out: the snapshot already shows what they did.
import { CONNECTED, Frame, maySee } from '#core/sim';
import type { Layout } from '#core/sim';
import { bitsFor, readCode, writeCode } from '#core/wire';
import type { BitReader, BitWriter } from '#core/wire';
import type { EntityPublisher } from '../entities/publisher.js';

/** The places in `Layout.input` of the fields that anyone else may be sent. */
const sharedFieldsOf = ({ input }: Layout): number[] =>
  input.flatMap(({ kind, visibility }, index) =>
    kind !== 'press' && (visibility === 'everyone' || visibility === 'team') ? [index] : [],
  );

export class SharedInputWriter {
  /** As in a frame. */
  private readonly applied: Int32Array;
  private readonly fields: readonly number[];
  /** By player: whether the present viewer sees an entity of theirs. */
  private readonly inView: Uint8Array;

  constructor(private readonly publisher: EntityPublisher) {
    const { layout } = publisher.state;
    this.applied = new Frame(layout).inputs;
    this.fields = sharedFieldsOf(layout);
    this.inView = new Uint8Array(layout.maxPlayers + 1);
  }

  noteApplied(frame: Frame): void {
    this.applied.set(frame.inputs);
  }

  /** Where not all fit, each tick begins with another player. `weights` is 0 for each entity that is out of view. */
  write(writer: BitWriter, endBit: number, viewer: number, weights: Float32Array | undefined): void {
    const { publisher, inView } = this;
    const { layout, owner, presence, tick } = publisher.state;
    inView.fill(0);
    for (let entity = 1; entity <= publisher.owners.now.top; entity++) {
      if (owner[entity] !== 0 && this.sees(viewer, entity, weights)) inView[owner[entity]] = 1;
    }

    let complete = true;
    for (let turn = 0; turn < layout.maxPlayers && complete; turn++) {
      const player = ((tick + turn) % layout.maxPlayers) + 1;
      if (player === viewer || !inView[player] || presence[player] !== CONNECTED) continue;
      const startBit = writer.bitLength;
      writer.writeFlag(true);
      writer.write(player, bitsFor(layout.maxPlayers));
      this.writeFields(writer, viewer, player, weights);
      complete = writer.bitLength <= endBit;
      if (!complete) writer.truncate(startBit);
    }
    writer.writeFlag(false);
    writer.writeFlag(complete);
  }

  private writeFields(writer: BitWriter, viewer: number, player: number, weights: Float32Array | undefined): void {
    const { state } = this.publisher;
    const { input } = state.layout;
    for (const index of this.fields) {
      const field = input[index];
      const code = this.applied[player * input.length + index];
      const isSent =
        code !== field.initialCode &&
        maySee(viewer, player, field, state.areTeammates(viewer, player)) &&
        (field.kind !== 'entityRef' || this.sees(viewer, code, weights));
      writer.writeFlag(isSent);
      if (isSent) writeCode(writer, field, code);
    }
  }

  private sees(viewer: number, entity: number, weights: Float32Array | undefined): boolean {
    const { publisher } = this;
    if (!publisher.histories[publisher.kindOf(entity, viewer)].now.has(entity)) return false;
    return !weights || weights[entity] > 0 || publisher.state.owner[entity] === viewer;
  }
}

export class SharedInputReader {
  /** As in a frame. A player who is not in view is at rest. */
  readonly codes: Int32Array;
  private readonly atRest: Int32Array;
  /** The last packet's, with every player that it did not mention at rest. */
  private readonly draft: Int32Array;
  private readonly fields: readonly number[];

  constructor(private readonly layout: Layout) {
    this.atRest = new Frame(layout).inputs;
    this.codes = this.atRest.slice();
    this.draft = this.atRest.slice();
    this.fields = sharedFieldsOf(layout);
  }

  read(reader: BitReader): void {
    const { codes, draft } = this;
    const { input, maxPlayers } = this.layout;
    draft.set(this.atRest);
    while (reader.readFlag()) {
      const row = reader.readUpTo(maxPlayers) * input.length;
      for (const index of this.fields) {
        codes[row + index] = draft[row + index] = reader.readFlag()
          ? readCode(reader, input[index])
          : input[index].initialCode;
      }
    }
    if (reader.readFlag()) codes.set(draft);
  }
}
