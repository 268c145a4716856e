import { ABSENT, CONNECTED, RulesFault } from '#core/sim';
import type { Frame, MessageValues, Simulation } from '#core/sim';
import { BitReader, BitWriter } from '#core/wire';
import type { Body } from '#core/wire';
import { CellHistory } from './cells/encoder.js';
import { CommandQueue } from './commands.js';
import type { Handshake, InputCounters, Outlet, RoomSync, SyncMember, SyncStart } from './contract.js';
import { EntityPublisher } from './entities/publisher.js';
import { EventBacklog, restoreBacklogs, saveBacklogs } from './event-backlog.js';
import { EncodedEvent } from './events.js';
import { InputFormat } from './inputs/format.js';
import { SharedInputWriter } from './inputs/shared.js';
import { Recipient } from './recipient.js';
import { ReferenceChecker } from './references.js';
import { SnapshotEncoder } from './snapshot-encoder.js';
import type { SnapshotSource } from './snapshot-encoder.js';
import { historyDepth, packetsPerSecond } from './terms.js';

/** So that an entity which `interest` names is in view whatever its priority, and never outranks one's own. */
const MIN_PRIORITY = 2 ** -16;
const MAX_PRIORITY = 2 ** 16;

/** The room's end of snapshots: it publishes the world once a send, for every client's encoder to draw on. */
export class SnapshotRoom implements RoomSync, SnapshotSource {
  readonly packetsPerSecond: number;
  readonly entities: EntityPublisher;
  readonly cells: CellHistory;
  readonly inputFormat: InputFormat;
  readonly sharedInputs: SharedInputWriter | undefined;
  running = false;
  /** One for each person, connected or not. */
  private recipients: Recipient[] = [];
  /** By player. */
  private readonly seated: (SnapshotEncoder | undefined)[];
  /** The players who are members, in ascending order. */
  private players: number[] = [];
  private readonly commands: (CommandQueue | undefined)[] = [];
  private readonly botCommands: (CommandQueue | undefined)[] = [];
  private readonly references: ReferenceChecker;
  private readonly occupants: readonly number[];
  private readonly weights: Float32Array;
  private readonly saveWriter = new BitWriter();
  private publication = 0;

  constructor(
    private readonly simulation: Simulation,
    private readonly counters: InputCounters,
    { occupants, saved }: SyncStart,
  ) {
    const { layout, state } = simulation;
    this.packetsPerSecond = packetsPerSecond(layout);
    this.entities = new EntityPublisher(state, historyDepth(layout));
    this.cells = new CellHistory(state);
    this.inputFormat = new InputFormat(layout);
    this.sharedInputs = layout.shareInputs ? new SharedInputWriter(this.entities) : undefined;
    this.seated = Array.from(state.presence, () => undefined);
    this.references = new ReferenceChecker(state);
    this.occupants = occupants;
    this.weights = new Float32Array(simulation.interest ? layout.maxEntities + 1 : 0);
    if (saved?.length) this.restore(new BitReader(saved));
  }

  setMembers(members: readonly SyncMember[]): void {
    const { state } = this.simulation;
    const { memberIds } = this.references;
    for (let player = 1; player < memberIds.length; player++) {
      const member = members.find((candidate) => candidate.player === player);
      if (memberIds[player] === (member?.id ?? 0)) continue;
      memberIds[player] = member?.id ?? 0;
      const applied = member && !this.isAnothers(member) ? state.commandCount[player] : 0;
      this.commands[player] = member && new CommandQueue(state, this.references, player, applied);
      this.botCommands[player] = undefined;
    }
    this.players = [...memberIds.keys()].filter((player) => memberIds[player] !== 0);
    this.recipients = this.recipients.filter(({ member }) =>
      members.some(({ id, isPerson }) => isPerson && id === member.id),
    );
    for (const member of members) if (member.isPerson) this.recipientOf(member);
  }

  open(member: SyncMember, outlet: Outlet, handshake: Handshake): Body {
    const recipient = this.recipientOf(member);
    const resumed = recipient.connect(handshake);
    recipient.encoder = new SnapshotEncoder(this, recipient, outlet, this.commands[member.player], resumed);
    if (member.player !== 0) this.seated[member.player] = recipient.encoder;
    return recipient.encoder;
  }

  close(body: Body): void {
    const encoder = body as SnapshotEncoder;
    const { recipient } = encoder;
    encoder.close();
    if (recipient.encoder === encoder) recipient.disconnect();
    if (this.seated[recipient.player] === encoder) this.seated[recipient.player] = undefined;
  }

  addBotCommand(player: number, type: number, values: MessageValues): void {
    (this.botCommands[player] ??= new CommandQueue(this.simulation.state, this.references, player, 0)).addNow(
      type,
      values,
    );
  }

  fill(frame: Frame, bots?: Uint8Array): void {
    const { state } = this.simulation;
    const { atRest, lagIndex, references } = this.inputFormat;
    for (const player of this.players) {
      if (bots?.[player]) {
        this.botCommands[player]?.fill(frame);
        continue;
      }
      this.botCommands[player] = undefined;
      const inputs = this.seated[player]?.inputs;
      // A newcomer who dropped before their first tick has not joined, and their commands wait until they do.
      const isPlaying =
        state.presence[player] === CONNECTED && this.occupants[player] === this.references.memberIds[player];
      if (!inputs && !isPlaying) continue;
      if (inputs?.take(state.tick + 1)) this.counters.inputsOnTime++;
      else if (inputs && inputs.newestTick > 0) this.counters.inputsMissed++;
      const codes = inputs?.current ?? atRest;
      const row = player * lagIndex;
      for (let field = 0; field < lagIndex; field++) frame.inputs[row + field] = codes[field];
      for (const { kind, index, witnessIndex } of references) {
        frame.inputs[row + index] = this.references.check(kind, codes[index], codes[witnessIndex]);
      }
      frame.viewLag[player] = codes[lagIndex];
      this.commands[player]?.fill(frame);
    }
  }

  stepped(frame: Frame): void {
    const { events, layout, state } = this.simulation;
    this.sharedInputs?.noteApplied(frame);
    for (const { change, player } of frame.seatChanges) {
      if (change === 'leave') for (const history of this.entities.histories) history.noteLeave(player);
    }
    for (let index = 0; index < events.length; index++) {
      const encoded = new EncodedEvent(layout, events[index], state.tick);
      for (const recipient of this.recipients) recipient.offer(events[index], encoded);
    }
  }

  publish(running: boolean): void {
    this.running = running;
    this.publishWorld();
    for (const recipient of this.recipients) recipient.beginRound();
  }

  /** Commands that are still waiting are left out: their clients send them again. */
  save(moving: boolean): Uint8Array {
    const { recipients, saveWriter: writer } = this;
    writer.truncate();
    writer.write(this.simulation.layout.hash, 32);
    saveBacklogs(writer, new Map(recipients.map(({ member, backlog }) => [member.id, backlog])));
    for (const { player } of recipients) writer.writeGolomb(player);
    // After a crash the clients are ahead of the checkpoint, and what they had at its tick is of no use.
    writer.writeFlag(moving);
    if (!moving) return writer.bytes();
    this.publishWorld();
    this.entities.saveLines(writer);
    for (const recipient of recipients) {
      writer.writeFlag(recipient.copy !== undefined);
      if (recipient.copy) recipient.saveCopy(writer);
    }
    return writer.bytes();
  }

  isAnothers({ id, player }: SyncMember): boolean {
    return this.simulation.state.presence[player] !== ABSENT && this.occupants[player] !== id;
  }

  isFiltered(player: number): boolean {
    return this.simulation.interest !== undefined && player !== 0;
  }

  weightsFor(member: SyncMember, forPacket: boolean): Float32Array | undefined {
    if (!this.isFiltered(member.player)) return undefined;
    const { state, interest } = this.simulation;
    const presence = state.presence[member.player];
    this.weights.fill(0, 0, state.highWater + 1);
    // The rules know nothing of a player who has not joined yet.
    if (presence === ABSENT || this.isAnothers(member)) return this.weights;
    try {
      interest!(member.player, this.see);
    } catch (error) {
      // Rules need not provide for a player who has dropped, who then sees what they had named before they threw.
      if ((forPacket && presence === CONNECTED) || !(error instanceof RulesFault)) throw error;
    }
    return this.weights;
  }

  private readonly see = (entity: number, priority = 1): void => {
    const weight = priority > MIN_PRIORITY ? Math.min(priority, MAX_PRIORITY) : MIN_PRIORITY;
    if (weight > this.weights[entity]) this.weights[entity] = weight;
  };

  private recipientOf(member: SyncMember): Recipient {
    let recipient = this.recipients.find((candidate) => candidate.member.id === member.id);
    if (!recipient) this.recipients.push((recipient = new Recipient(this, member, new EventBacklog())));
    return recipient;
  }

  private publishWorld(): void {
    const { state, everyone } = this.entities;
    if (this.publication > 0 && everyone.now.tick === state.tick) return;
    let oldestWanted = this.publication;
    for (const { encoder, copy } of this.recipients) {
      if (encoder) oldestWanted = Math.min(oldestWanted, copy!.entities.oldestWanted);
    }
    this.publication++;
    this.entities.publish(this.publication, oldestWanted);
    this.cells.publish(this.publication);
    for (const recipient of this.recipients) recipient.followTeams();
  }

  private restore(reader: BitReader): void {
    const { layout } = this.simulation;
    // Under another schema every client starts again.
    if (reader.read(32) !== layout.hash) return;
    const backlogs = restoreBacklogs(reader, layout);
    this.recipients = Array.from(backlogs, ([id, backlog]) => {
      return new Recipient(this, { id, player: reader.readGolomb(0, layout.maxPlayers), isPerson: true }, backlog);
    });
    // A migration may have changed any value, so what the clients have is then of no use.
    if (!reader.readFlag() || this.simulation.migratedFrom) return;
    this.publishWorld();
    this.entities.restoreLines(reader);
    for (const recipient of this.recipients) if (reader.readFlag()) recipient.restoreCopy(reader);
  }
}
