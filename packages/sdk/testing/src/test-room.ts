import { decodeCheckpoint, replayHeader, resumeSimulation } from '#core/record';
import { GameInstance } from '#core/room';
import type { GameInstanceConfig, MatchEnd, NumberedReport, Peer, RoomCounters, Save } from '#core/room';
import { applyCommand, holderOf, NO_MEMBERS, OPERATOR, reseat, seatingOf } from '#core/seats';
import type { CommandOutcome, Member, RoomCommand, RoomState, RoomVerb } from '#core/seats';
import { playWithBot } from '#core/session';
import type { Bot, LinkOptions } from '#core/session';
import {
  carryOptions,
  checkValues,
  findNamed,
  layoutOf,
  prepareGame,
  resolveOptions,
  seededRandom,
  type OptionValues,
} from '#core/sim';
import type { Game, Schema, Simulation, WorldOf } from '#core/sim';
import { cipher } from '#core/sodium';
import { concatenate, newCredentials } from '#core/wire';
import type { Credentials } from '#core/wire';
import { assertServable } from './servable.js';
import { TestClient } from './test-client.js';
import type { ClientWorld } from './test-client.js';

const BUILD = 'test';
/** Time always moves on by at least this much, as it does between two real timers. */
const MIN_STEP_MS = 1e-3;
const DEFAULT_WAIT_MS = 60_000;
/** No seat expires, so a test may keep a client offline for as long as it likes. */
const TIMEOUTS = { seatTimeoutMs: Infinity, rejoinTimeoutMs: Infinity, emptyTimeoutMs: Infinity };

export interface TestRoomOptions<S extends Schema = Schema> {
  seed?: number;
  options?: OptionValues;
  /** The link of every client that names none of its own. */
  link?: LinkOptions;
  holdStart?: boolean;
  lockstep?: GameInstanceConfig['lockstep'];
  /** Plays the room's own bots, in a game whose schema has `bots`. */
  bot?: Bot<S>;
  /** Otherwise running the room throws when its rules do, on the server or in a client's prediction. */
  allowFaults?: boolean;
}

export interface TestJoinOptions<S extends Schema> {
  name?: string;
  link?: LinkOptions;
  bot?: Bot<S>;
  spectator?: boolean;
  /** Default: the one with the fewest players. */
  team?: number;
  /** As a sign-in gives it. Reports about the player carry it. */
  identity?: string;
  /** As `loadPlayer` would answer. */
  arrival?: object;
  /** Whether the client has the game's rules, and so predicts. Default true. */
  rules?: boolean;
}

/** A whole room and its clients on a simulated clock and network. The same seed gives the same run. */
export class TestRoom<S extends Schema = Schema> implements ClientWorld {
  nowMs = 0;
  /** How the match ended, once it has. */
  end: MatchEnd | undefined;
  instance: GameInstance;
  /** For a game with `prepare`: await it before the room first runs. */
  ready: Promise<void>;
  readonly clients: TestClient<S>[] = [];
  /** All that the rules have reported, as the back end would get it. */
  reports: Pick<NumberedReport, 'tick' | 'name' | 'values' | 'identity'>[] = [];
  /** Called with every datagram that the room sends. */
  onSend: ((datagram: Uint8Array, to: Peer) => void) | undefined;
  private readonly seed: number;
  private readonly random: () => number;
  private seats: CommandOutcome<RoomState>;
  /** What the match has reported, and the seat rules have yet to apply. */
  private readonly reported: RoomCommand[] = [];
  private readonly replayChunks: Uint8Array[] = [];
  private readonly replayHeader: Omit<Parameters<typeof replayHeader>[0], 'game'>;
  /** Every version of the rules that the match has had, each a build of its own. */
  private readonly builds: Game[] = [];
  private serial = 0;
  private readonly faults: Error[] = [];

  constructor(
    private game: Game<S>,
    private readonly settings: TestRoomOptions<S> = {},
  ) {
    assertServable(game);
    this.ready = prepareGame(game);
    this.seed = settings.seed ?? 1;
    this.random = seededRandom(this.seed);
    const layout = layoutOf(game.schema);
    const room: RoomState = {
      ...NO_MEMBERS,
      ...seatingOf(layout, resolveOptions(layout, settings.options)),
      settings: { allowSpectators: true },
      creatorKeyHash: '',
      gate: settings.holdStart ? { waitsFor: 'creator' } : undefined,
    };
    this.seats = applyCommand(room, { type: 'resume' }, this.nowMs, TIMEOUTS);
    this.builds.push(game);
    this.instance = this.newInstance();
    const { stateHash: layoutHash, tickRate } = layout;
    const { options } = this.simulation;
    this.replayHeader = {
      build: BUILD,
      layoutHash,
      tickRate,
      seed: this.seed,
      options,
      roomName: 'Test room',
      startedAt: 0,
    };
  }

  get simulation(): Simulation<S> {
    return this.instance.match.simulation as unknown as Simulation<S>;
  }

  /** The server's own world. */
  get world(): WorldOf<S> {
    return this.simulation.world;
  }

  get counters(): RoomCounters {
    return this.instance.counters;
  }

  /** Takes a seat. The client is connected once the room has run for a round trip or two. */
  join({
    name,
    link = this.settings.link,
    bot,
    spectator = false,
    team,
    identity,
    arrival: given,
    rules = true,
  }: TestJoinOptions<S> = {}): TestClient<S> {
    const id = ++this.serial;
    const tokenHash = `token ${id}`;
    const taken = new Set(this.seats.room.members.map(({ player }) => player));
    let likelyPlayer = spectator ? 0 : 1;
    while (likelyPlayer > 0 && taken.has(likelyPlayer)) likelyPlayer++;
    const arrival = given && checkValues(this.simulation.layout.arrival, given);
    const joiner = {
      name: name ?? `Player ${likelyPlayer}`,
      team,
      identity,
      arrival,
      tokenHash,
      hasKey: this.clients.length === 0,
    };
    this.apply({ type: 'join', party: [joiner], spectator });
    const member = holderOf(this.seats.room, tokenHash)!;
    const ownLink = { ...link, seed: (link?.seed ?? this.seed) * 1000 + id };
    const client = this.newClient(member, rules, ownLink);
    this.clients.push(client);
    if (bot) playWithBot(client, bot, ownLink.seed);
    client.rejoin();
    return client;
  }

  kick({ member }: TestClient<S>): void {
    this.apply({ type: 'kick', by: OPERATOR, memberId: member.id });
  }

  /** Seats one of the room's own bots, before the start, and returns its number. */
  addBot({ team }: { team?: number } = {}): number {
    this.apply({ type: 'addBot', by: OPERATOR, team });
    return this.seats.room.members.at(-1)!.player;
  }

  /** Gives the rules a server command on the next tick. A `playerRef` is a client's `member.id`. */
  send(name: string, values: object = {}, { id = `command ${++this.serial}` }: { id?: string } = {}): void {
    const message = findNamed(this.simulation.layout.serverCommands, name, 'this game has no server command');
    if (!this.instance.match.backEnd.accept({ id, name, values: checkValues(message, values) })) {
      throw new Error('The room has as many server commands as it can take');
    }
  }

  /** Stops holding the start. */
  start(): void {
    this.apply({ type: 'start', by: OPERATOR });
  }

  /** Ends the match, as an operator would. */
  close(): void {
    if (!this.end) this.apply({ type: 'close', by: OPERATOR });
  }

  ask({ tokens }: Member, verb: RoomVerb): void {
    this.apply({ ...verb, by: tokens[0].hash });
  }

  run(durationMs: number): void {
    const endMs = this.nowMs + durationMs;
    while (this.nowMs < endMs) this.step(endMs);
  }

  /** Throws if the condition is still false after `maxMs` of simulated time. */
  runUntil(condition: () => boolean, maxMs = DEFAULT_WAIT_MS): void {
    const endMs = this.nowMs + maxMs;
    while (!condition()) {
      if (this.nowMs >= endMs)
        throw new Error(`still false after ${maxMs} ms with seed ${this.seed}: ${condition.toString()}`);
      this.step(endMs);
    }
  }

  /** Takes a checkpoint, as a host does every few seconds. */
  save(): Save {
    const save = this.instance.match.save();
    this.replayChunks.push(save.replayChunk);
    return save;
  }

  /** The host is killed, and another restores the match from that checkpoint. */
  restore({ checkpoint, tick }: Save): void {
    // A host would have held these back, since their ticks were not stored.
    this.reports = this.reports.filter((report) => report.tick <= tick);
    this.reported.length = 0;
    this.seats = applyCommand(this.seats.room, { type: 'resume' }, this.nowMs, TIMEOUTS);
    const { simulation } = this;
    this.instance = this.newInstance(checkpoint);
    simulation.dispose();
  }

  /** The host is drained: the match moves between two ticks. */
  move(): void {
    const save = this.instance.suspend();
    this.replayChunks.push(save.replayChunk);
    this.instance.redirect();
    this.restore(save);
  }

  /**
   * A deploy: the match moves to other rules, and this room is returned with their types. If their schema differs, each
   * of `clients` is replaced by a new one in the same seat, as a page reloads. If the match cannot move, it stays as it
   * was, and the error names the field. For rules with a `prepare`, await `ready` again.
   */
  changeBuild<Next extends Schema>(game: Game<Next>): TestRoom<Next> {
    assertServable(game);
    this.ready = prepareGame(game);
    const [layout, before] = [layoutOf(game.schema), this.simulation.layout];
    if (before.lockstep) throw new Error('A match in lockstep cannot move to another build');
    if (!this.builds.includes(game)) this.builds.push(game);
    resumeSimulation(game, decodeCheckpoint(this.save().checkpoint), this.buildOf(game)).dispose();
    const { room } = this.seats;
    const reseated = { ...room, ...reseat(room, layout, carryOptions(layout, this.simulation.options)) };
    this.seats = { ...this.seats, room: reseated };
    this.game = game as unknown as Game<S>;
    this.move();
    this.clients.forEach((client, index) => {
      if (client.status === 'closed') return;
      if (layout.hash !== before.hash) this.clients[index] = this.reload(client);
      else if (client.hasRules) client.useGame(this.game);
    });
    return this as unknown as TestRoom<Next>;
  }

  /** The replay file of all that has run. */
  replay(gameId = 'test'): Uint8Array {
    this.save();
    return concatenate([replayHeader({ ...this.replayHeader, game: gameId }), ...this.replayChunks]);
  }

  newAddress(): Peer {
    return { address: 'simulated', port: ++this.serial };
  }

  ticketFor(member: Member): Credentials | undefined {
    const tokenHash = member.tokens[0].hash;
    if (!holderOf(this.seats.room, tokenHash) || this.end) return undefined;
    const randomBytes = (count: number): Uint8Array => Uint8Array.from({ length: count }, () => this.random() * 256);
    const credentials = newCredentials(randomBytes, (this.serial++ % 0xffff) + 1);
    this.instance.presence.admit({ tokenHash, credentials });
    return credentials;
  }

  private buildOf(game: Game): string {
    const index = this.builds.indexOf(game);
    return index === 0 ? BUILD : `${BUILD}-${index + 1}`;
  }

  private newClient(member: Member, hasRules: boolean, link: LinkOptions): TestClient<S> {
    const client = new TestClient(this, member, this.game.schema, hasRules ? this.game : undefined, link);
    client.on('fault', (error) => this.faults.push(error));
    return client;
  }

  private reload(outdated: TestClient<S>): TestClient<S> {
    outdated.closeAsOutdated();
    const client = this.newClient(outdated.member, outdated.hasRules, outdated.link);
    client.rejoin();
    return client;
  }

  private apply(command: RoomCommand): void {
    this.seats = applyCommand(this.seats.room, command, this.nowMs, TIMEOUTS);
    this.instance.follow(this.seats.lineup, this.nowMs);
    this.takeReports();
  }

  private takeReports(): void {
    const { backEnd } = this.instance.match;
    for (const { number, tick, name, values, identity } of backEnd.undelivered) {
      this.reports.push({ tick, name, values, identity });
      backEnd.markDelivered(number);
    }
    const memberIds = this.seats.lineup.leavers.length > 0 ? backEnd.gone() : [];
    if (memberIds.length > 0 && !this.end) this.apply({ type: 'settled', memberIds });
  }

  private step(endMs: number): void {
    const { clients } = this;
    let nextMs = Math.min(endMs, this.instance.done ? Infinity : this.instance.nextWakeMs);
    for (const client of clients) nextMs = Math.min(nextMs, client.nextEventMs);
    this.nowMs = Math.max(nextMs, this.nowMs + MIN_STEP_MS);

    // A worker reads its socket only when it wakes.
    if (!this.instance.done && this.nowMs >= this.instance.nextWakeMs) {
      for (const { up } of clients) {
        for (let packet; (packet = up.take(this.nowMs));)
          this.instance.receive(packet.datagram, packet.from, this.nowMs);
      }
      this.instance.advance(this.nowMs);
      this.takeReports();
    }
    for (let command; (command = this.reported.shift());) this.apply(command);
    if (this.nowMs >= this.seats.nextDeadlineMs) this.apply({ type: 'wait' });
    for (const client of clients) if (this.nowMs >= client.nextEventMs) client.wake();
    if (this.faults.length > 0 && !this.settings.allowFaults) throw this.faults.shift();
  }

  private newInstance(checkpoint?: Uint8Array): GameInstance {
    const { options = {}, lockstep } = this.settings;
    const clientAt = ({ port }: Peer): TestClient<S> | undefined =>
      this.clients.find(({ address }) => address.port === port);
    const send = (datagram: Uint8Array, to: Peer): void => {
      this.onSend?.(datagram, to);
      clientAt(to)?.down.send(datagram.slice(), this.nowMs);
    };
    return new GameInstance(
      {
        game: this.game,
        bot: this.settings.bot as Bot | undefined,
        build: this.buildOf(this.game),
        seed: this.seed,
        options: checkpoint ? {} : options,
        lineup: this.seats.lineup,
        lockstep,
        checkpoint,
        cipher,
        randomUint32: () => Math.floor(this.random() * 2 ** 32),
        network: { send, backlogBytes: (to) => clientAt(to)?.backlogBytes ?? 0 },
        notify: (command) => this.reported.push(command),
        ended: (end) => this.onEnd(end),
        warn: (message, cause) => {
          if (cause !== undefined) this.faults.push(new Error(`${message}: ${String(cause)}`, { cause }));
        },
      },
      this.nowMs,
    );
  }

  private onEnd(end: MatchEnd): void {
    this.end = end;
    if (end.reason === 'crashed') this.faults.push(new Error(`The match crashed: ${end.error}`));
    this.instance.endStored();
  }
}
