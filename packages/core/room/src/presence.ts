import { memberWith, type Lineup } from '#core/seats';
import { connectionTag, encodeControl } from '#core/wire';
import type { ChallengeResponse, Channel, ClientControl, Phase, RoomControl } from '#core/wire';
import { Chat } from './chat.js';
import type { ServerConnection } from './connection.js';
import { type ConnectionListener, ConnectionTable } from './connection-table.js';
import type { Admission, ChatRequest, GameInstanceConfig, RoomCounters } from './contract.js';
import { type Match, syncMemberOf } from './match.js';

/** Which member has which connection: it welcomes them, replaces them, and says goodbye. */
export class Presence implements ConnectionListener {
  readonly connections: ConnectionTable;
  /** What every connection is told once the room is over, or has moved. */
  farewell: Uint8Array | undefined;
  private readonly chat: Chat;
  private countdownEndsMs: number | undefined;

  constructor(
    private readonly config: GameInstanceConfig,
    private readonly match: Match,
    private readonly instance: { readonly counters: RoomCounters; readonly phase: Phase; readonly nowMs: number },
  ) {
    this.chat = new Chat(config, match.simulation, match.roster, instance.counters);
    this.connections = new ConnectionTable(config, match.runs, match.sync.packetsPerSecond, instance.counters, this);
  }

  admit(admission: Admission): void {
    if (memberWith(this.match.lineup, admission.tokenHash)) this.connections.admit(admission);
  }

  /** A connection or a ticket lasts only as long as its token. */
  follow(lineup: Lineup): void {
    const { roster } = this.match;
    const tokenHashes = new Set(lineup.members.flatMap(({ tokens }) => tokens.map(({ hash }) => hash)));
    this.connections.revokeTickets((tokenHash) => !tokenHashes.has(tokenHash));

    const ousted = roster.all().filter(({ connection }) => connection && !tokenHashes.has(connection.tokenHash));
    for (const { member, connection } of ousted) {
      this.close(connection!, { type: 'goodbye', reason: lineup.removed[member.id] ?? 'replaced' });
    }
    this.match.follow(lineup);
    for (const { member } of ousted) if (roster.get(member.id)) roster.put(member, undefined);
    this.countPlayers();

    if ((lineup.countdownMs === undefined) !== (this.countdownEndsMs === undefined)) {
      this.countdownEndsMs = lineup.countdownMs === undefined ? undefined : this.instance.nowMs + lineup.countdownMs;
      roster.broadcast(this.countdown());
    }
  }

  /** Sends a line that has come back from `screenChat`. */
  say(request: ChatRequest): void {
    if (!this.farewell) this.chat.deliver(request);
  }

  established(connection: ServerConnection, channel: Channel, { layoutHash, previousTag }: ChallengeResponse): void {
    const { match } = this;
    const { roster, simulation } = match;
    if (this.farewell) return this.close(connection, this.farewell);
    if (layoutHash !== simulation.layout.hash)
      return this.close(connection, { type: 'goodbye', reason: 'incompatible' });

    const member = memberWith(match.lineup, connection.tokenHash)!;
    const age = ({ tokenHash }: ServerConnection): number => member.tokens.findIndex(({ hash }) => hash === tokenHash);
    const earlier = roster.get(member.id)?.connection;
    const replaced = earlier && age(earlier) > age(connection) ? connection : earlier;
    if (replaced) this.close(replaced, { type: 'goodbye', reason: 'replaced' });
    if (replaced === connection) return;

    roster.put(member, connection);
    connection.tell({
      type: 'welcome',
      build: this.config.build,
      phase: this.instance.phase,
      options: simulation.options,
      roster: roster.entries(),
    });
    if (this.countdownEndsMs !== undefined) connection.tell(this.countdown());
    match.shareRoster();
    const handshake = { tag: connectionTag(match.runs, connection.id), previousTag };
    channel.body = match.sync.open(syncMemberOf(member), channel, handshake);
    this.report();
  }

  control(connection: ServerConnection, control: ClientControl): void {
    const participant = this.match.roster.connectedBy(connection);
    if (!participant || this.farewell) return;
    if (control.type === 'disconnect') {
      this.close(connection, undefined);
      this.lost(connection);
    } else {
      this.chat.receive(participant, control.text, !!control.team, this.instance.nowMs);
    }
  }

  lost(connection: ServerConnection): void {
    const { roster } = this.match;
    this.closeBody(connection);
    roster.put(roster.connectedBy(connection)!.member, undefined);
    this.report();
  }

  closeAll(last: RoomControl, keepBodies = false): void {
    this.farewell = encodeControl(last);
    if (!keepBodies) this.closeBodies();
    for (const connection of this.connected())
      this.connections.closeGracefully(connection, this.farewell, this.instance.nowMs);
  }

  /** Packets then carry only control messages. */
  closeBodies(): void {
    for (const connection of this.connected()) this.closeBody(connection);
  }

  private close(connection: ServerConnection, last: RoomControl | Uint8Array | undefined): void {
    this.closeBody(connection);
    this.connections.closeGracefully(connection, last, this.instance.nowMs);
  }

  private closeBody({ channel }: ServerConnection): void {
    if (!channel?.body) return;
    this.match.sync.close(channel.body);
    channel.body = undefined;
  }

  private connected(): ServerConnection[] {
    return this.match.roster.all().flatMap(({ connection }) => connection ?? []);
  }

  private countdown(): RoomControl {
    const { countdownEndsMs: endsMs } = this;
    const leftMs = endsMs === undefined ? undefined : Math.max(0, Math.round(endsMs - this.instance.nowMs));
    return { type: 'countdown', leftMs };
  }

  /** The connections are the one source of who is connected. The room's record only follows them. */
  private report(): void {
    this.config.notify({ type: 'presence', tokenHashes: this.connected().map(({ tokenHash }) => tokenHash) });
    this.countPlayers();
  }

  private countPlayers(): void {
    const players = this.match.roster.all().filter(({ member, connection }) => member.player > 0 && connection);
    this.instance.counters.players = players.length;
  }
}
