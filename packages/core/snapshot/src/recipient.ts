import { isInAudience } from '#core/sim';
import type { EmittedEvent, Onlooker } from '#core/sim';
import type { BitReader, BitWriter } from '#core/wire';
import { CellEncoder } from './cells/encoder.js';
import type { Handshake, SyncMember } from './contract.js';
import { EntityEncoder } from './entities/encoder.js';
import type { EventBacklog } from './event-backlog.js';
import { echoFor } from './events.js';
import type { EncodedEvent } from './events.js';
import type { SnapshotEncoder, SnapshotSource } from './snapshot-encoder.js';
import { TeamWatch } from './team-watch.js';

/** A connection may be lost before its client has had any data, and the client then names the one before. */
const KEPT_TAGS = 4;

/** What a client has of the world, as far as the room knows. */
export interface ClientCopy {
  readonly entities: EntityEncoder;
  readonly cells: CellEncoder;
  /** Only in a game with teams. */
  readonly teams: TeamWatch | undefined;
  /** Of the last connections that went on with this copy. */
  readonly tags: number[];
}

/** One person as the room sends to them, across their connections. */
export class Recipient implements Onlooker {
  readonly player: number;
  readonly filtered: boolean;
  encoder: SnapshotEncoder | undefined;
  copy: ClientCopy | undefined;
  /** Whether a packet has been written since the last round began. */
  private served = false;
  /** While no packets are written: by entity, 1 more than the generation of each that would have been in view. */
  private wouldSee: Int32Array | undefined;

  constructor(
    private readonly source: SnapshotSource,
    readonly member: SyncMember,
    readonly backlog: EventBacklog,
  ) {
    this.player = member.player;
    this.filtered = source.isFiltered(member.player);
  }

  /** Readies `copy` for a new connection. Returns whether the client goes on from what it has. */
  connect(handshake: Handshake): boolean {
    const resumed = this.copy?.tags.includes(handshake.previousTag) === true;
    const { entities, tags } = resumed ? this.copy! : (this.copy = this.newCopy());
    entities.forgetBaselines();
    if (tags.push(handshake.tag) > KEPT_TAGS) tags.shift();
    return resumed;
  }

  disconnect(): void {
    this.encoder = undefined;
    this.served = false;
  }

  /** Called at each publication, sent or not: else the client would learn which cells changed during a spell as rivals. */
  followTeams(): void {
    const players = this.copy?.teams?.takeChanges();
    if (!players?.length) return;
    this.copy!.entities.view.followTeams(players);
    this.copy!.cells.followTeams(players);
  }

  /** Called before each round of packets, once the world is published. */
  beginRound(): void {
    const { state } = this.source.entities;
    if (!this.served && state.layout.events.length > 0) {
      const weights = this.source.weightsFor(this.member, false);
      const wouldSee = (this.wouldSee ??= new Int32Array(state.alive.length));
      for (let entity = 1; entity <= state.highWater; entity++) {
        wouldSee[entity] = weights?.[entity] === 0 ? 0 : state.generation[entity] + 1;
      }
    }
    this.served = false;
  }

  noteServed(): void {
    this.served = true;
    this.wouldSee = undefined;
  }

  hadInView(entity: number, generation: number): boolean {
    if (!this.source.entities.hasRowFor(entity, this.player)) return false;
    if (this.wouldSee) return this.wouldSee[entity] === generation + 1;
    return this.copy?.entities.view.sees(entity, generation) === true;
  }

  /** Takes the event if this member is in its audience. */
  offer(event: EmittedEvent, encoded: EncodedEvent): void {
    if (!isInAudience(this, event, this.source.entities.state.layout)) return;
    const echo = echoFor(this.player, event, this.source.entities.predictedMask);
    if (event.unreliable) return this.encoder?.sendUnreliably(encoded, echo);
    const sentBytes = this.encoder?.sendReliably(encoded, echo);
    this.backlog.add(encoded, echo, sentBytes);
  }

  saveCopy(writer: BitWriter): void {
    const { entities, cells, tags } = this.copy!;
    writer.writeGolomb(tags.length);
    for (const tag of tags) writer.write(tag, 32);
    entities.view.save(writer);
    cells.save(writer);
  }

  restoreCopy(reader: BitReader): void {
    const { entities, cells, tags } = (this.copy = this.newCopy());
    for (let left = reader.readGolomb(0, KEPT_TAGS); left > 0; left--) tags.push(reader.read(32));
    entities.view.restore(reader);
    cells.restore(reader);
  }

  private newCopy(): ClientCopy {
    const { source, player } = this;
    const { state } = source.entities;
    return {
      entities: new EntityEncoder(source.entities, player),
      cells: new CellEncoder(source.cells, player),
      teams: state.layout.teams ? new TeamWatch(state, player) : undefined,
      tags: [],
    };
  }
}
