// The simulation inside a room: it makes each tick's frame, runs it and records it.
import { LockstepRoom } from '#core/lockstep';
import { decodeCheckpoint, decoding, encodeCheckpoint, encodeIncrement, Recorder } from '#core/record';
import { type BackEndNotes, formerBuildsAfter, replayChunksOf, resumeSimulation, runIncrements } from '#core/record';
import type { Lineup, Member } from '#core/seats';
import { ABSENT, CONNECTED, Frame, NaNError, overflowProbe, packRole, RulesFault, Simulation } from '#core/sim';
import type { MatchResult } from '#core/sim';
import { SnapshotRoom } from '#core/snapshot';
import type { RoomSync, SyncMember } from '#core/snapshot';
import { BitReader, BitWriter, concatenate, KEPT_RUNS, alignBits } from '#core/wire';
import type { Run } from '#core/wire';
import { BackEnd } from './back-end.js';
import { Bots } from './bots.js';
import type { GameInstanceConfig, Increment, MatchEnd, RoomCounters, Save } from './contract.js';
import { HASH_INTERVAL_MS, REPLAY_PART_BYTES } from './limits.js';
import { Roster } from './roster.js';

export const syncMemberOf = ({ id, player, tokens }: Member): SyncMember => ({
  id,
  player,
  isPerson: tokens.length > 0,
});

export class Match {
  readonly simulation: Simulation;
  readonly sync: RoomSync;
  readonly roster = new Roster();
  /** Oldest first. The last is this one. */
  readonly runs: readonly Run[];
  readonly backEnd: BackEnd;
  lineup!: Lineup;
  private readonly bots: Bots;
  private readonly frame: Frame;
  private readonly recorder: Recorder;
  /** The same frames in short pieces, which would make the replay much longer. */
  private readonly recentRecorder: Recorder;
  /** The replay's chunks for the ticks that a restore ran again, until the first save. */
  private caughtUp: Uint8Array;
  private readonly formerBuilds: readonly string[] | undefined;
  /** Of the replay's chunks since its last part began. */
  private partBytes = 0;
  private readonly ticksPerHash: number;
  /** By player: the id of the member whom the world has in that seat. */
  readonly occupants: number[];
  /** By player: the id of the member who last left that seat. */
  private readonly leavers: number[] = [];
  /** Whom the rules have kicked since the roster last changed. They may ask on every tick until it has. */
  private readonly kicked = new Set<number>();
  /** The world where the recorder's next chunk begins; undefined for a match that has only just been made. */
  private savedWorld: Uint8Array | undefined;
  private readonly roomWriter = new BitWriter();
  private rosterVersion = -1;
  /** A tick threw, and left the world half updated. */
  broken = false;

  /** Throws a `RecordError` or a `SaveError` for a checkpoint that cannot be used. */
  constructor(
    private readonly config: GameInstanceConfig,
    counters: RoomCounters,
  ) {
    const checkpoint = config.checkpoint && decodeCheckpoint(config.checkpoint);
    this.simulation = checkpoint
      ? resumeSimulation(config.game, checkpoint, config.build)
      : new Simulation(config.game, config);
    const { increments = [] } = config;
    const room = runIncrements(this.simulation, increments) ?? checkpoint?.room;
    this.caughtUp = replayChunksOf(increments);
    const { layout, state, migratedFrom } = this.simulation;
    this.simulation.probe = overflowProbe(counters, config.warn);
    this.frame = new Frame(layout);
    this.recorder = new Recorder(layout);
    this.recorder.noteBuild(config.build);
    this.recentRecorder = new Recorder(layout);
    this.recentRecorder.noteBuild(config.build);
    this.formerBuilds = checkpoint && formerBuildsAfter(checkpoint, config.build);
    const isNewEra = layout.persistent && this.simulation.startEra();
    const isChanged = migratedFrom || isNewEra;
    this.savedWorld = isChanged || increments.length > 0 ? this.simulation.save() : checkpoint?.world;
    // A world that sleeps often would otherwise never fill a part.
    if (isChanged || (layout.persistent && this.tick > 0)) this.recorder.beginPart(this.savedWorld!);
    if (isChanged) this.recentRecorder.beginPart(this.savedWorld!);
    this.ticksPerHash = Math.ceil((layout.tickRate * HASH_INTERVAL_MS) / 1000);

    // To its clients, who count by `state.tick`, a new era is another match.
    const earlierRuns = isNewEra ? [] : (checkpoint?.runs ?? []);
    this.runs = [...earlierRuns, [config.randomUint32(), state.tick] as const].slice(-KEPT_RUNS);
    const saved = new BitReader(room ?? new Uint8Array());
    this.occupants = decoding('checkpoint', () =>
      Array.from(state.presence, (presence) => (presence === ABSENT ? 0 : saved.readGolomb())),
    );
    const start = {
      occupants: this.occupants,
      saved: isNewEra ? undefined : room?.subarray(room.length - (saved.bitsLeft >> 3)),
    };
    this.sync = decoding('checkpoint', () =>
      layout.lockstep
        ? new LockstepRoom(this.simulation, { ...start, settings: config.lockstep })
        : new SnapshotRoom(this.simulation, counters, start),
    );
    this.bots = new Bots(config, this.simulation, this.sync);
    this.backEnd = new BackEnd(this.simulation, this, this.runs.at(-1)![0], config);
    this.follow(config.lineup);
  }

  get tick(): number {
    return this.simulation.state.totalTick;
  }

  /** Whether the world has this very member, and not an earlier holder of their seat. */
  hasJoined({ id, player }: Member): boolean {
    return this.simulation.state.presence[player] !== ABSENT && this.occupants[player] === id;
  }

  /** Whether somebody has gone whose `leave` has not run, in a game that may report from it. */
  get owesLeave(): boolean {
    const { layout, state } = this.simulation;
    const hasGone = (memberId: number, player: number) =>
      state.presence[player] !== ABSENT && !this.roster.get(memberId);
    return layout.reports.length > 0 && this.occupants.some(hasGone);
  }

  follow(lineup: Lineup): void {
    this.lineup = lineup;
    this.roster.follow(lineup);
    this.shareRoster();
  }

  /** Tells the sync who is in the room. */
  shareRoster(): void {
    this.sync.setMembers(this.roster.all().map(({ member }) => syncMemberOf(member)));
  }

  /** Throws a `RulesFault`. */
  step(): void {
    const { frame, simulation, recorder } = this;
    frame.clear();
    if (this.rosterVersion !== this.roster.version) this.followRoster();
    this.sync.fill(frame, this.bots.seats);
    this.bots.fill(frame);
    this.backEnd.fill(frame);
    recorder.record(frame, this.tick + 1);
    this.recentRecorder.record(frame, this.tick + 1);
    this.broken = true;
    try {
      simulation.step(frame);
    } catch (fault) {
      throw (fault instanceof RulesFault && fault.cause instanceof NaNError && this.traceNaN()) || fault;
    }
    this.broken = false;
    if (this.tick % this.ticksPerHash === 0 || simulation.finished) recorder.noteHash(this.tick, simulation.hash());
    this.backEnd.collect(this.leavers);
    this.sync.stepped(frame);
    for (let index = 0; index < simulation.kicks.length; index++) this.kick(simulation.kicks[index]);
    if (!simulation.finished) this.bots.takeTurns();
  }

  private kick(player: number): void {
    const member = this.roster.get(this.occupants[player])?.member;
    if (!member || this.kicked.has(player)) return;
    this.kicked.add(player);
    this.config.notify({ type: 'ruleKick', memberId: member.id, bot: member.bot });
  }

  /** A game's own field called `team` or `bot` keeps its value. Somebody who has only just gone has no row. */
  result(): MatchResult {
    const { match, players } = this.simulation.result();
    const named = players.flatMap((row) => {
      const member = this.roster.get(this.occupants[row.player])?.member;
      return member ? [{ team: member.team, bot: member.bot, ...row, name: member.name }] : [];
    });
    return { match, players: named as unknown as MatchResult['players'] };
  }

  /** The result's row for this member, while the world still has them. */
  rowOf(memberId: number): MatchResult['players'][number] | undefined {
    return this.simulation.result().players.find(({ player }) => this.occupants[player] === memberId);
  }

  noteEnd(reason: MatchEnd['reason']): void {
    this.recorder.noteEnd({ reason, tick: this.tick, threw: reason === 'crashed' || undefined });
  }

  /** After a crash there is no world to save, and the checkpoint is empty. */
  save(moving = false): Save {
    const replayChunk = concatenate([this.caughtUp, this.recorder.takeChunk()]);
    this.caughtUp = new Uint8Array();
    // The next increment leads on from this checkpoint.
    this.recentRecorder.takeChunk();
    const { notes, news } = this.backEnd.take('checkpoint');
    const checkpoint = this.broken ? new Uint8Array() : this.checkpoint(moving, notes);
    if (!this.broken && this.simulation.layout.persistent) this.endFullPart(replayChunk.length);
    return { tick: this.tick, checkpoint, replayChunk, news };
  }

  /** Undefined if no tick has run since the last. */
  increment(): Increment | undefined {
    const chunk = this.recentRecorder.takeChunk();
    if (chunk.length === 0) return undefined;
    const { notes, news } = this.backEnd.take('increment');
    return { tick: this.tick, bytes: encodeIncrement(chunk, this.roomBytes(false), notes), news };
  }

  /** Valid until the next call. */
  private roomBytes(moving: boolean): Uint8Array {
    const { roomWriter: room, occupants } = this;
    const { presence } = this.simulation.state;
    room.truncate();
    for (let player = 1; player < presence.length; player++) {
      if (presence[player] !== ABSENT) room.writeGolomb(occupants[player]);
    }
    alignBits(room, 8);
    room.writeBytes(this.sync.save(moving));
    return room.bytes();
  }

  /** A world's replay is kept within a bound by dropping whole parts. Each begins with a world, which must not be most of it. */
  private endFullPart(chunkBytes: number): void {
    this.partBytes += chunkBytes;
    if (this.partBytes < REPLAY_PART_BYTES + 2 * this.savedWorld!.length) return;
    this.partBytes = 0;
    this.recorder.beginPart(this.savedWorld!);
  }

  private traceNaN(): RulesFault | undefined {
    const { config, savedWorld } = this;
    const again = new Simulation(config.game, savedWorld ? { seed: 0 } : config);
    if (savedWorld) again.restore(savedWorld);
    return this.recorder.traceFault(again);
  }

  private checkpoint(moving: boolean, notes: BackEndNotes | undefined): Uint8Array {
    const { simulation, tick } = this;
    const { build } = this.config;
    return encodeCheckpoint({
      build,
      formerBuilds: this.formerBuilds,
      schema: simulation.game.schema,
      tick,
      runs: this.runs,
      notes,
      world: (this.savedWorld = simulation.save()),
      room: this.roomBytes(moving),
    });
  }

  /** Seat changes are the difference between the roster and the world, so there is no queue of them to save or lose. */
  private followRoster(): void {
    const { seatChanges } = this.frame;
    const { presence, roles } = this.simulation.state;
    const seated = new Map(this.roster.all().map((participant) => [participant.member.player, participant]));
    this.rosterVersion = this.roster.version;
    this.kicked.clear();
    for (let player = 1; player < presence.length; player++) {
      const participant = seated.get(player);
      const bot = participant !== undefined && this.roster.isBot(participant);
      const connected = bot || participant?.connection !== undefined;
      const hasJoined = participant !== undefined && this.hasJoined(participant.member);
      this.bots.assign(player, bot ? participant.member : undefined);
      if (!hasJoined && presence[player] !== ABSENT) {
        seatChanges.push({ change: 'leave', player });
        this.leavers[player] = this.occupants[player];
      }
      if (!participant || !(hasJoined || connected)) continue;

      const { id, name, team, creator } = participant.member;
      const arrival = hasJoined ? undefined : this.backEnd.arrivalOf(participant.member);
      if (arrival === 'unusable') {
        this.config.notify({ type: 'cannotJoin', memberId: id });
        continue;
      }
      const role = { team, creator, bot };
      const hasNewRole = packRole(role) !== roles[player];
      if (!hasJoined) seatChanges.push({ change: 'join', player, role, arrival });
      else if (connected !== (presence[player] === CONNECTED))
        seatChanges.push({ change: connected ? 'return' : 'drop', player });
      if (hasJoined && hasNewRole) seatChanges.push({ change: 'role', player, role });
      this.occupants[player] = id;
      // A bot that takes over from a leaver has a name of its own.
      if (hasJoined && !(hasNewRole && participant.member.bot)) continue;
      for (const recorder of [this.recorder, this.recentRecorder]) recorder.noteName(player, name);
    }
  }
}
